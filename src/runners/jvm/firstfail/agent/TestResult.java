package firstfail.agent;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.Locale;

/** The result of one case of a test, or of a container's set-up. */
final class TestResult {
  enum Outcome {
    PASSED,
    FAILED,
    SKIPPED
  }

  private final String id;

  /** Distinguishes it from the other cases with its id, and is the same in a rerun. */
  private final String testCase;

  /** Empty outside a suite. */
  private final String suite;

  private Long started;

  /** The planned class that it runs in may be null. */
  TestResult(String id, String testCase, String planned) {
    this.id = id;
    this.testCase = testCase;
    suite = planned == null || Ids.withEnclosing(id).contains(planned) ? "" : planned;
  }

  void start() {
    SharedFolder.write("start", id);
    TestDetails.begin();
    started = System.nanoTime();
  }

  void writeFailure(Throwable problem) {
    TestDetails.writeFailure(id, problem);
  }

  void end(Outcome outcome) throws IOException {
    String seconds = BigDecimal.valueOf(started == null ? 0 : (System.nanoTime() - started) / 1000, 6).toPlainString();
    String now = String.valueOf(System.currentTimeMillis());
    SharedFolder.write("end", id, outcome.name().toLowerCase(Locale.ROOT), seconds, now, suite);
    if (outcome == Outcome.FAILED) {
      ProjectRetries.failed(testCase, id);
    } else if (outcome == Outcome.PASSED) {
      ProjectRetries.passed(testCase);
    }
    if (started != null) {
      TestDetails.end(id);
    }
  }
}
