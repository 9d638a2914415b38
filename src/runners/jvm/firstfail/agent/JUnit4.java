package firstfail.agent;

import firstfail.agent.Run.Outcome;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Records and stops JUnit 4. A test may run JUnit itself, and what fails in there is no failure, so this heeds only the
 * notifiers that the build tool listens to.
 */
final class JUnit4 {
  private static final String NOTIFIER = "org.junit.runner.notification.RunNotifier";

  /** Those whose tests are ordered and stopped. */
  private static final Set<Object> STEERED = weakSet();

  /** The same, without the Vintage engine's, which {@link PlatformRecorder} records. */
  private static final Set<Object> RECORDED = weakSet();

  private static final Map<Object, RunningTest> RUNNING = new ConcurrentHashMap<>();

  private static final class RunningTest {
    final long started = System.nanoTime();
    Outcome outcome = Outcome.PASSED;
  }

  private interface Recording {
    void accept(Object subject) throws IOException;
  }

  private JUnit4() {}

  static void addHooks() {
    Hooks.add(NOTIFIER, "addListener", JUnit4::recognize);
    record("fireTestStarted", JUnit4::start);
    record("fireTestFailure", failure -> mark(failure, Outcome.FAILED));
    record("fireTestAssumptionFailed", failure -> mark(failure, Outcome.SKIPPED));
    record("fireTestIgnored", test -> Run.end(Ids.ofDescription(test), Outcome.SKIPPED, 0));
    record("fireTestFinished", JUnit4::finish);
    Hooks.add("org.junit.runners.ParentRunner", "run", JUnit4::runInOrder);
    Hooks.add("org.junit.runners.BlockJUnit4ClassRunner", "runChild", JUnit4::runUnlessStopped);
    Hooks.add("org.junit.internal.runners.JUnit38ClassRunner", "run", JUnit4::runUnlessStopped);
  }

  private static Object recognize(Call addListener) throws Throwable {
    String listener = addListener.arguments[0] == null ? "" : addListener.arguments[0].getClass().getName();
    if (listener.startsWith("org.apache.maven.surefire.") || listener.startsWith("org.gradle.")) {
      STEERED.add(addListener.self);
      RECORDED.add(addListener.self);
    } else if (listener.startsWith("org.junit.vintage.") && !Platform.isInsideTest()) {
      STEERED.add(addListener.self);
    }
    return addListener.proceed();
  }

  private static Object runInOrder(Call run) throws Throwable {
    if (isSteered(run) && !Run.isStopped()) {
      JUnit4Order.sortMethods(run);
    }
    return runUnlessStopped(run);
  }

  private static Object runUnlessStopped(Call run) throws Throwable {
    return isSteered(run) ? run.proceedUnlessStopped() : run.proceed();
  }

  private static boolean isSteered(Call run) {
    return STEERED.contains(run.arguments[run.arguments.length - 1]);
  }

  private static void record(String event, Recording recording) {
    Hooks.add(
        NOTIFIER,
        event,
        fire -> {
          fire.proceed();
          if (RECORDED.contains(fire.self)) {
            recording.accept(fire.arguments[0]);
          }
          return null;
        });
  }

  private static void start(Object description) {
    Evidence.begin(Ids.ofDescription(description));
    RUNNING.put(description, new RunningTest());
  }

  private static void mark(Object failure, Outcome outcome) throws IOException {
    Object description = Reflect.call(failure, "getDescription");
    RunningTest test = RUNNING.get(description);
    if (outcome == Outcome.FAILED) {
      Evidence.explain(Ids.ofDescription(description), Reflect.call(failure, "getException"));
    }
    if (test == null) {
      // A class's set-up or tear-down.
      Run.end(Ids.ofDescription(description), outcome, 0);
    } else if (test.outcome != Outcome.FAILED) {
      test.outcome = outcome;
    }
  }

  private static void finish(Object description) throws IOException {
    RunningTest test = RUNNING.remove(description);
    if (test != null) {
      Run.end(Ids.ofDescription(description), test.outcome, System.nanoTime() - test.started);
      Evidence.end(Ids.ofDescription(description));
    }
  }

  private static Set<Object> weakSet() {
    return Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  }
}
