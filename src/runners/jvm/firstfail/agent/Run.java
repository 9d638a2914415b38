package firstfail.agent;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/** The scratch folder shared with the Rust side: the events that go to it, and the request to stop. */
final class Run {
  enum Outcome {
    PASSED,
    FAILED,
    SKIPPED
  }

  private static final Set<String> NOTES = new HashSet<>();
  private static File folder;

  /** A stream, not a channel, which a test that interrupts its thread would close. */
  private static OutputStream events;

  private Run() {}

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

  static boolean failsFast() {
    return file("fail-fast").exists();
  }

  static void plan(String id) {
    write("plan", id);
  }

  static void end(String id, Outcome outcome, long nanos) throws IOException {
    write("end", id, outcome.name().toLowerCase(Locale.ROOT), String.format(Locale.ROOT, "%.6f", nanos / 1e9));
    if (outcome == Outcome.FAILED && failsFast()) {
      file("stop").createNewFile();
    }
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
    StringJoiner line = new StringJoiner("\t", "", "\n");
    for (String field : fields) {
      line.add(field.replaceAll("\\t|\\R", " "));
    }
    try {
      if (events == null) {
        events = new FileOutputStream(newEventsFile(), true);
      }
      events.write(line.toString().getBytes(StandardCharsets.UTF_8));
    } catch (IOException | SecurityException nowhereToReport) {
      // The tests matter more than their record, and the console belongs to the runner.
    }
  }

  /** Not {@code File.createTempFile}, which would fix java.io.tmpdir before the build has set it. */
  private static File newEventsFile() throws IOException {
    file("events").mkdir();
    for (long number = System.currentTimeMillis(); ; number++) {
      File candidate = file("events/" + number + ".tsv");
      if (candidate.createNewFile()) {
        return candidate;
      }
    }
  }
}
