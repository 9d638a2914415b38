package firstfail.agent;

import java.io.PrintWriter;
import java.io.StringWriter;

/** What is known of a test besides its outcome: why it failed and, for healing, what it left changed. */
final class Evidence {
  static final boolean WATCHES_STATE = Run.heals() && !Run.isAttempt();

  private static final int MOST_LOG = 20_000;

  private Evidence() {}

  static void begin() {
    if (WATCHES_STATE) {
      StaticState.begin();
    }
  }

  static void explain(String id, Throwable problem) {
    if (problem == null) {
      return;
    }
    try {
      StringWriter trace = new StringWriter();
      problem.printStackTrace(new PrintWriter(trace));
      String log = trace.toString().substring(0, Math.min(MOST_LOG, trace.toString().length()));
      Run.write("why", id, escaped(problem.toString().split("\\R", 2)[0]), place(problem), escaped(log));
    } catch (RuntimeException unprintable) {
      // The exception's own code failed, as a mock's does. The test's end must still be written.
      Run.write("why", id, problem.getClass().getName(), "", "");
    }
  }

  private static String place(Throwable problem) {
    for (StackTraceElement frame : problem.getStackTrace()) {
      if (!frame.getClassName().matches("(java|jdk|sun|junit|org\\.(junit|opentest4j|assertj|hamcrest))\\..*")) {
        return frame.getClassName() + "." + frame.getMethodName();
      }
    }
    return "";
  }

  static void end(String id) {
    if (WATCHES_STATE) {
      StaticState.changes().forEach(name -> Run.write("wrote", id, escaped(name)));
    }
  }

  private static String escaped(String text) {
    return text.replace("\\", "\\\\").replaceAll("\\R", "\\\\n");
  }
}
