package firstfail.edit;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Lists candidate edits. Compiling, running and choosing among them is the caller's job. */
public final class CandidatesMain {
  private CandidatesMain() {}

  /**
   * Arguments: output file, source folder, encoding, then either {@code sstubs}, a seed and javac's
   * options, or {@code reverted} and pairs of a release's name and source folder, newest first.
   */
  public static void main(String[] args) throws IOException {
    Path root = Path.of(args[1]);
    Charset encoding = Charset.forName(args[2]);
    List<String> rest = List.of(args).subList(4, args.length);
    List<String> candidates = new ArrayList<>();
    if (args[3].equals("sstubs")) {
      JavacTask task = Source.task(root, encoding, rest.subList(1, rest.size()));
      List<Source> sources = Source.parse(task);
      task.analyze();
      Random random = new Random(Long.parseUnsignedLong(rest.get(0)));
      sources.forEach(source -> candidates.addAll(Sstubs.in(task, source, random)));
    } else {
      Reverts reverts = new Reverts(Source.parse(Source.task(root, encoding, List.of())));
      for (int at = 0; at < rest.size(); at += 2) {
        JavacTask earlier = Source.task(Path.of(rest.get(at + 1)), encoding, List.of());
        candidates.addAll(reverts.from(rest.get(at), Source.parse(earlier)));
      }
    }
    Files.write(Path.of(args[0]), String.join("\n", candidates).getBytes(StandardCharsets.UTF_8));
  }
}
