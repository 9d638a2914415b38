package firstfail.agent;

import java.io.PrintWriter;
import java.io.StringWriter;

/** What healing needs to know of each test: that it began, why it failed, and what it left changed. */
final class Evidence {
  private static final int MOST_LOG = 20_000;
  private static final boolean IS_WANTED = Run.file("heal").exists();

  private Evidence() {}

  static void begin(String id) {
    if (IS_WANTED) {
      Run.write("start", id);
      StaticState.changes();
    }
  }

  static void explain(String id, Throwable problem) {
    if (IS_WANTED && problem != null) {
      StringWriter trace = new StringWriter();
      problem.printStackTrace(new PrintWriter(trace));
      String log = trace.toString().substring(0, Math.min(MOST_LOG, trace.toString().length()));
      Run.write("why", id, escaped(problem.toString().split("\\R", 2)[0]), place(problem), escaped(log));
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
    if (IS_WANTED) {
      StaticState.changes().forEach(name -> Run.write("wrote", id, escaped(name)));
    }
  }

  /** Maven is told to go on after failures, so any that the agent cannot see must not pass unnoticed. */
  static void count(Object result) {
    int failures = Reflect.<Integer>call(result, "getFailures") + Reflect.<Integer>call(result, "getErrors");
    Run.write("counted", String.valueOf(failures));
    if (IS_WANTED && Reflect.<Boolean>call(result, "isFailureOrTimeout")) {
      Run.write("broken");
    }
  }

  private static String escaped(String text) {
    return text.replace("\\", "\\\\").replaceAll("\\R", "\\\\n");
  }
}
