package firstfail.agent;

import firstfail.agent.TestResult.Outcome;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records the events of the JUnit 4 notifiers that the build tool listens to. */
final class JUnit4Recorder {
  /** How Surefire's skipAfterFailureCount ends a class, and the reason that it then gives for ignoring it. */
  private static final String STOPPED = "org.junit.runner.notification.StoppedByUserException";

  private static final List<RunningTest> RUNNING = new CopyOnWriteArrayList<>();

  private static final class RunningTest {
    final Thread thread = Thread.currentThread();
    final Object notifier;
    final Object description;
    final TestResult result;
    Outcome outcome = Outcome.PASSED;

    RunningTest(Object notifier, Object description) {
      this.notifier = notifier;
      this.description = description;
      result = resultOf(description);
    }
  }

  private interface Recording {
    void accept(Object notifier, Object subject) throws IOException;
  }

  private JUnit4Recorder() {}

  static void addHooks() {
    record("fireTestStarted", JUnit4Recorder::start);
    record("fireTestFailure", (notifier, failure) -> mark(failure, Outcome.FAILED));
    record("fireTestAssumptionFailed", (notifier, failure) -> mark(failure, Outcome.SKIPPED));
    record("fireTestIgnored", (notifier, description) -> ignore(description));
    record("fireTestFinished", (notifier, description) -> finish(running(description)));
    record("fireTestRunFinished", (notifier, result) -> finishAll(notifier));
  }

  static String caseOf(Object description, String planned) {
    return planned + " " + description;
  }

  private static void record(String event, Recording recording) {
    Hooks.add(JUnit4.NOTIFIER, event, fire -> JUnit4.isRecorded(fire.self) ? record(fire, recording) : fire.proceed());
  }

  private static Object record(Call fire, Recording recording) throws Throwable {
    try {
      fire.proceed();
    } catch (RuntimeException thrown) {
      if (thrown.getClass().getName().equals(STOPPED)) {
        Plan.markSkippedAfterFailures();
      }
      throw thrown;
    }
    recording.accept(fire.self, fire.arguments[0]);
    return null;
  }

  private static TestResult resultOf(Object description) {
    String planned = JUnit4Roots.plannedClassOf(description);
    return new TestResult(Ids.ofDescription(description), caseOf(description, planned), planned);
  }

  private static void start(Object notifier, Object description) {
    RunningTest test = new RunningTest(notifier, description);
    test.result.start();
    RUNNING.add(test);
  }

  /** Two threads may run tests that are described alike. */
  private static RunningTest running(Object description) {
    RunningTest found = null;
    for (RunningTest test : RUNNING) {
      if (test.description.equals(description) && (found == null || test.thread == Thread.currentThread())) {
        found = test;
      }
    }
    return found;
  }

  private static void mark(Object failure, Outcome outcome) throws IOException {
    Object description = Reflect.call(failure, "getDescription");
    RunningTest test = running(description);
    TestResult result = test == null ? resultOf(description) : test.result;
    if (outcome == Outcome.FAILED) {
      result.writeFailure(Reflect.call(failure, "getException"));
    }
    if (test == null) {
      // A class's set-up or tear-down.
      result.end(outcome);
    } else if (test.outcome != Outcome.FAILED) {
      test.outcome = outcome;
    }
  }

  private static void ignore(Object description) throws IOException {
    for (Annotation annotation : Reflect.<Collection<Annotation>>call(description, "getAnnotations")) {
      boolean isIgnore = annotation.annotationType().getName().equals("org.junit.Ignore");
      if (isIgnore && STOPPED.equals(Reflect.call(annotation, "value"))) {
        Plan.markSkippedAfterFailures();
        return;
      }
    }
    RunningTest test = running(description);
    if (test == null) {
      resultOf(description).end(Outcome.SKIPPED);
    } else if (test.outcome != Outcome.FAILED) {
      test.outcome = Outcome.SKIPPED;
    }
  }

  private static void finish(RunningTest test) throws IOException {
    if (RUNNING.remove(test)) {
      test.result.end(test.outcome);
    }
  }

  /** A custom runner may never finish a test that it started, which would look as if the test had ended the JVM. */
  private static void finishAll(Object notifier) throws IOException {
    for (RunningTest test : RUNNING) {
      if (test.notifier == notifier) {
        finish(test);
      }
    }
  }
}
