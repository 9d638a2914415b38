package firstfail.mutant;

import firstfail.Tsv;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.objectweb.asm.tree.ClassNode;

/** Builds mutants of any order: for each line of pairs.tsv, a folder of the classes that it changes. */
public final class PairsMain {
  private PairsMain() {}

  /** Arguments: the folder of the lists, the program's class folder. */
  public static void main(String[] args) throws IOException {
    Path folder = Path.of(args[0]);
    Path classes = Path.of(args[1]);
    Map<Integer, Change> changes = PitChanges.read(folder, classes);
    for (String line : Files.readAllLines(folder.resolve("pairs.tsv"))) {
      String[] parts = Tsv.fields(line);
      List<Change> all = Stream.of(parts).map(Integer::valueOf).map(changes::get).toList();
      for (String owner : all.stream().map(Change::owner).distinct().toList()) {
        ClassNode type = Classes.read(classes, owner);
        List<Change> own = all.stream().filter(change -> change.owner().equals(owner)).toList();
        type.methods.forEach(method -> Change.applyAll(own, method));
        Classes.write(folder.resolve("built").resolve(String.join("-", parts)), type);
      }
    }
  }
}
