package firstfail.agent;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** The scratch folder shared with the Rust side: the events that go to it, and the request to stop. */
final class SharedFolder {
  private static final Pattern SEPARATOR = Pattern.compile("\\t|\\R");
  private static final Set<String> NOTES = new HashSet<>();
  private static File folder;

  /** A stream, not a channel, which a test that interrupts its thread would close. */
  private static OutputStream events;

  private SharedFolder() {}

  static void open(File scratch) {
    folder = scratch;
  }

  static File folder() {
    return folder;
  }

  static File file(String name) {
    return new File(folder, name);
  }

  static boolean isStopped() {
    return file("stop").exists();
  }

  static boolean isHealing() {
    return file("heal").exists();
  }

  /** Whether this is a quiet rerun, after the user's real run. */
  static boolean isAttempt() {
    return file("attempt").exists();
  }

  static void stopIfFailingFast() throws IOException {
    if (file("fail-fast").exists()) {
      file("stop").createNewFile();
    }
  }

  /** Empty if the file cannot be read. */
  static List<String> lines(File file) {
    List<String> lines = new ArrayList<>();
    try (BufferedReader in =
        new BufferedReader(new InputStreamReader(new FileInputStream(file), StandardCharsets.UTF_8))) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        lines.add(line);
      }
    } catch (IOException problem) {
      noteFailure("read " + file.getName(), problem);
      lines.clear();
    }
    return lines;
  }

  static synchronized void note(String sentence) {
    if (NOTES.add(sentence)) {
      write("note", sentence);
    }
  }

  static void noteFailure(String action, Throwable problem) {
    note("firstfail's Java agent failed to " + action + ", and left that to the test runner (" + problem + ").");
  }

  static synchronized void write(String... fields) {
    try {
      if (events == null) {
        events = new FileOutputStream(newFile("events"), true);
      }
      events.write(line(fields));
    } catch (IOException | SecurityException nowhereToReport) {
      // A failure to record must not fail the tests, and the console belongs to the runner.
    }
  }

  static byte[] line(String... fields) {
    StringJoiner line = new StringJoiner("\t", "", "\n");
    for (String text : fields) {
      line.add(field(text));
    }
    return line.toString().getBytes(StandardCharsets.UTF_8);
  }

  static String field(String text) {
    return SEPARATOR.matcher(text).replaceAll(" ");
  }

  /** Not {@code File.createTempFile}, which would fix java.io.tmpdir before the build has set it. */
  static File newFile(String subfolder) throws IOException {
    file(subfolder).mkdirs();
    for (long number = System.currentTimeMillis(); ; number++) {
      File candidate = file(subfolder + "/" + number + ".tsv");
      if (candidate.createNewFile()) {
        return candidate;
      }
    }
  }
}
