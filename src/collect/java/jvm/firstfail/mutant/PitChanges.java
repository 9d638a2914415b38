package firstfail.mutant;

import firstfail.Tsv;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.pitest.classinfo.CachingByteArraySource;
import org.pitest.classinfo.ClassByteArraySource;
import org.pitest.classinfo.ClassName;
import org.pitest.classpath.ClassloaderByteArraySource;
import org.pitest.mutationtest.engine.Location;
import org.pitest.mutationtest.engine.Mutant;
import org.pitest.mutationtest.engine.MutationIdentifier;
import org.pitest.mutationtest.engine.gregor.GregorMutater;
import org.pitest.mutationtest.engine.gregor.MethodMutatorFactory;
import org.pitest.mutationtest.engine.gregor.config.Mutator;

/** Has PIT make its mutants again, and reads what each changed. */
final class PitChanges {
  private static final int CACHED_CLASSES = 500;

  private PitChanges() {}

  /** The folder holds classpath.txt, and mutants.tsv with each one's number, class, method, operator and indexes. */
  static Map<Integer, Change> read(Path folder, Path classes) throws IOException {
    List<URL> entries = new ArrayList<>();
    for (String entry : Files.readAllLines(folder.resolve("classpath.txt"))) {
      entries.add(Path.of(entry).toUri().toURL());
    }
    ClassLoader loader = new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    ClassByteArraySource source = new CachingByteArraySource(new ClassloaderByteArraySource(loader), CACHED_CLASSES);
    Map<Integer, Change> changes = new TreeMap<>();
    for (String line : Files.readAllLines(folder.resolve("mutants.tsv"))) {
      Change change = change(Tsv.fields(line), classes, source);
      changes.put(change.number(), change);
    }
    return changes;
  }

  private static Change change(String[] row, Path classes, ClassByteArraySource source) throws IOException {
    String owner = row[1];
    String signature = row[2];
    List<Integer> indexes = Arrays.stream(row[4].split(" ")).map(Integer::valueOf).sorted().toList();
    MethodMutatorFactory operator =
        Mutator.newDefaults().stream()
            .filter(own -> own.getGloballyUniqueId().endsWith("." + row[3] + "Mutator"))
            .findFirst()
            .orElseThrow();
    MethodNode original = Classes.method(Classes.read(classes, owner), signature);
    Location location = Location.location(ClassName.fromString(owner), original.name, original.desc);
    Mutant mutant =
        new GregorMutater(source, method -> true, List.of(operator))
            .getMutation(new MutationIdentifier(location, indexes.get(0), operator.getGloballyUniqueId()));

    List<AbstractInsnNode> before = Change.instructions(original);
    List<AbstractInsnNode> after = Change.instructions(Classes.method(Classes.parse(mutant.getBytes()), signature));
    // PIT counts from 1, and counts labels, lines and frames too.
    List<Integer> places = indexes.stream().map(at -> before.indexOf(original.instructions.get(at - 1))).toList();
    int start = places.get(0);
    int end = start + 1 + after.size() - before.size();
    if (!opcodes(before.subList(0, start)).equals(opcodes(after.subList(0, start)))
        || !opcodes(before.subList(start + 1, before.size())).equals(opcodes(after.subList(end, after.size())))) {
      throw new IllegalStateException("PIT changed more than one instruction of " + owner + "." + signature);
    }
    String description = mutant.getDetails().getDescription();
    List<AbstractInsnNode> replacement = new ArrayList<>(after.subList(start, end));
    return new Change(Integer.parseInt(row[0]), owner, signature, row[3], description, places, replacement);
  }

  private static List<Integer> opcodes(List<AbstractInsnNode> instructions) {
    return instructions.stream().map(AbstractInsnNode::getOpcode).toList();
  }
}
