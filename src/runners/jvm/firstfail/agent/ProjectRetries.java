package firstfail.agent;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps the failures that the project's own reruns may still overturn. They are in a file, since Gradle reruns in a new
 * JVM. Its lines are a case and its id for a failure, and a case alone for the pass that overturned those before it.
 */
final class ProjectRetries {
  /** Null if the project has no reruns, so that each failure is final. */
  private static File journal;

  /** By case, an id for each failure of earlier rounds. */
  private static Map<String, List<String>> earlier = new HashMap<>();

  private ProjectRetries() {}

  static synchronized void expect(File file) {
    journal = file;
    beginRound();
  }

  static synchronized void beginRound() {
    earlier = new HashMap<>();
    if (journal != null) {
      for (String line : SharedFolder.lines(journal)) {
        String[] caseAndId = line.split("\t");
        if (caseAndId.length == 1) {
          earlier.remove(line);
        } else {
          earlier.computeIfAbsent(caseAndId[0], name -> new ArrayList<>()).add(caseAndId[1]);
        }
      }
    }
  }

  static synchronized void failed(String testCase, String id) throws IOException {
    if (journal == null) {
      SharedFolder.stopIfFailingFast();
    } else {
      earlier.remove(SharedFolder.field(testCase));
      append(testCase, id);
    }
  }

  static synchronized void passed(String testCase) throws IOException {
    List<String> overturned = earlier.isEmpty() ? null : earlier.remove(SharedFolder.field(testCase));
    if (overturned != null) {
      overturned.forEach(id -> SharedFolder.write("overturned", id));
      append(testCase);
    }
  }

  /** A class's set-up that a stop left out has not passed. */
  static void containerEnded(String container) throws IOException {
    if (!SharedFolder.isStopped()) {
      passed(container);
    }
  }

  /** No rerun is to come for the failures so far. */
  static synchronized void finalizeFailures() throws IOException {
    beginRound();
    if (!earlier.isEmpty()) {
      earlier.clear();
      new FileOutputStream(journal).close();
      SharedFolder.stopIfFailingFast();
    }
  }

  private static void append(String... fields) throws IOException {
    try (OutputStream out = new FileOutputStream(journal, true)) {
      out.write(SharedFolder.line(fields));
    }
  }
}
