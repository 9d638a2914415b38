package firstfail.run;

import firstfail.Tsv;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Turns JUnit's events into reply lines. */
final class Reporter implements TestExecutionListener {
  private static final int LONGEST_MESSAGE = 200;

  private final Consumer<String> reply;
  private final boolean tracing;

  /** What each open container ran before its first child; its tests all depend on that. */
  private final Deque<Trace> setups = new ArrayDeque<>();

  private boolean inSetup;
  private long started;

  Reporter(Consumer<String> reply, boolean tracing) {
    this.reply = reply;
    this.tracing = tracing;
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    report(test, "skipped", 0, String.valueOf(reason));
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    if (tracing && inSetup) {
      setups.getLast().add(Probe.drain());
    }
    inSetup = !test.isTest();
    if (test.isTest()) {
      reply.accept(Tsv.line("start", test.getUniqueId()));
      started = System.nanoTime();
    } else {
      setups.addLast(new Trace());
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    long nanos = System.nanoTime() - started;
    String message = result.getThrowable().map(Reporter::describe).orElse("");
    inSetup = false;
    if (!test.isTest()) {
      setups.pollLast();
      if (result.getStatus() == TestExecutionResult.Status.FAILED) {
        reply.accept(Tsv.line("broken", test.getUniqueId(), message));
      }
      return;
    }
    String status =
        switch (result.getStatus()) {
          case SUCCESSFUL -> "passed";
          case ABORTED -> "skipped";
          case FAILED -> "failed";
        };
    report(test, status, nanos, message);
    if (tracing) {
      Trace trace = new Trace();
      setups.forEach(trace::add);
      trace.add(Probe.drain());
      reply.accept(
          Tsv.line("trace", Trace.field(trace.nodes), Trace.field(trace.transfers), Tsv.list(trace.methodOrder)));
    }
  }

  private void report(TestIdentifier test, String status, long nanos, String message) {
    String owner = "";
    String method = "";
    if (test.getSource().orElse(null) instanceof MethodSource source) {
      owner = source.getClassName();
      method = source.getMethodName();
    }
    String name = test.getLegacyReportingName();
    reply.accept(Tsv.line("test", test.getUniqueId(), owner, method, name, status, nanos, message));
  }

  static String describe(Throwable thrown) {
    String text;
    try {
      text = thrown.toString();
    } catch (RuntimeException | StackOverflowError inMessage) {
      // The exception's own code may be what an edit broke.
      text = thrown.getClass().getName();
    }
    return text.substring(0, Math.min(text.length(), LONGEST_MESSAGE));
  }
}
