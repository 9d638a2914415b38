package firstfail.agent;

import java.io.PrintWriter;
import java.io.StringWriter;

/** What is known of a test besides its outcome: why it failed, what it entered and, for healing, what it left changed. */
final class TestDetails {
  static final boolean WATCHES_STATE = SharedFolder.isHealing() && !SharedFolder.isAttempt();

  private static final int MAX_LOG_CHARACTERS = 20_000;

  private TestDetails() {}

  static void begin() {
    if (WATCHES_STATE) {
      StaticState.begin();
    }
  }

  static void writeFailure(String id, Throwable problem) {
    if (problem == null) {
      return;
    }
    try {
      StringWriter trace = new StringWriter();
      problem.printStackTrace(new PrintWriter(trace));
      String log = trace.toString().substring(0, Math.min(MAX_LOG_CHARACTERS, trace.toString().length()));
      SharedFolder.write("why", id, escaped(problem.toString().split("\\R", 2)[0]), location(problem), escaped(log));
    } catch (RuntimeException unprintable) {
      // The exception's own code failed, as a mock's does. The test's end must still be written.
      SharedFolder.write("why", id, problem.getClass().getName(), "", "");
    }
  }

  private static String location(Throwable problem) {
    for (StackTraceElement frame : problem.getStackTrace()) {
      if (!frame.getClassName().matches("(java|jdk|sun|junit|org\\.(junit|opentest4j|assertj|hamcrest))\\..*")) {
        return frame.getClassName() + "." + frame.getMethodName();
      }
    }
    return "";
  }

  static void end(String id) {
    if (Coverage.IS_MEASURED) {
      Coverage.report(id);
    }
    if (WATCHES_STATE) {
      StaticState.changes().forEach(name -> SharedFolder.write("wrote", id, escaped(name)));
    }
  }

  private static String escaped(String text) {
    return text.replace("\\", "\\\\").replaceAll("\\R", "\\\\n");
  }
}
