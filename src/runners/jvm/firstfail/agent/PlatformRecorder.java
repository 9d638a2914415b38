package firstfail.agent;

import firstfail.agent.TestResult.Outcome;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Records the events of one engine's run on their way to the JUnit Platform's own listener. */
final class PlatformRecorder {
  /** The reason that JUnit 6 gives for what Surefire's skipAfterFailureCount has it skip. */
  private static final String CANCELLED = "Execution cancelled";

  final Object root;

  /** The EngineExecutionListener for the engine to use. */
  final Object listener;

  /** The unfinished tests and containers below the root. */
  private final Map<Object, TestResult> started = new ConcurrentHashMap<>();

  private volatile boolean isCancelled;

  PlatformRecorder(Object root, Class<?> listenerType, Object own) {
    this.root = root;
    listener =
        Proxy.newProxyInstance(
            listenerType.getClassLoader(),
            new Class<?>[] {listenerType},
            (proxy, event, arguments) -> forward(own, event, arguments));
  }

  boolean isInsideAnything() {
    return !started.isEmpty();
  }

  boolean isInsideTest() {
    return started.keySet().stream().anyMatch(PlatformRecorder::isTest);
  }

  boolean isBelowRoot(Object descriptor) {
    return plannedAncestor(descriptor) != null;
  }

  /** The child of the root that holds it, or null. */
  private Object plannedAncestor(Object descriptor) {
    Object parent = Reflect.optional(descriptor, "getParent");
    return parent == null ? null : parent == root ? descriptor : plannedAncestor(parent);
  }

  private Object forward(Object own, Method event, Object[] arguments) throws Throwable {
    try {
      record(event.getName(), arguments);
    } catch (IOException | RuntimeException | LinkageError problem) {
      SharedFolder.noteFailure("record a test", problem);
    }
    try {
      return event.invoke(own, arguments);
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }

  private void record(String event, Object[] arguments) throws IOException {
    if (event.equals("executionStarted") && arguments[0] != root) {
      start(arguments[0]);
    } else if (event.equals("executionSkipped")) {
      skip(arguments[0], arguments[1]);
    } else if (event.equals("executionFinished")) {
      finish(arguments[0], arguments[1]);
    }
  }

  private void start(Object descriptor) {
    TestResult result = resultOf(descriptor);
    if (isPlanned(descriptor)) {
      Plan.enter(Ids.ofDescriptor(descriptor));
    }
    if (isTest(descriptor)) {
      result.start();
    }
    started.put(descriptor, result);
  }

  private void skip(Object descriptor, Object reason) throws IOException {
    if (CANCELLED.equals(reason)) {
      isCancelled = true;
      Plan.markSkippedAfterFailures();
      return;
    }
    TestResult result = started.remove(descriptor);
    (result == null ? resultOf(descriptor) : result).end(Outcome.SKIPPED);
    leaveIfPlanned(descriptor);
  }

  private void finish(Object descriptor, Object execution) throws IOException {
    String status = Reflect.<Enum<?>>call(execution, "getStatus").name();
    Outcome outcome =
        status.equals("SUCCESSFUL") ? Outcome.PASSED : status.equals("FAILED") ? Outcome.FAILED : Outcome.SKIPPED;
    TestResult result = started.containsKey(descriptor) ? started.remove(descriptor) : resultOf(descriptor);
    if (outcome == Outcome.FAILED) {
      result.writeFailure(Reflect.optional(execution, "getThrowable"));
    }
    // Vintage aborts the class in which it was cancelled, which is no skip of the project's.
    if (isTest(descriptor) || outcome == Outcome.FAILED || (outcome == Outcome.SKIPPED && !isCancelled)) {
      result.end(outcome);
    } else if (outcome == Outcome.PASSED) {
      ProjectRetries.containerEnded(caseOf(descriptor));
    }
    leaveIfPlanned(descriptor);
  }

  private void leaveIfPlanned(Object descriptor) {
    if (isPlanned(descriptor)) {
      Plan.leave(Ids.ofDescriptor(descriptor));
    }
  }

  private boolean isPlanned(Object descriptor) {
    return Reflect.optional(descriptor, "getParent") == root;
  }

  private TestResult resultOf(Object descriptor) {
    Object planned = plannedAncestor(descriptor);
    Object source = planned == null ? null : Reflect.optional(planned, "getSource");
    String name = source != null && Reflect.has(source, "getClassName") ? Reflect.call(source, "getClassName") : null;
    return new TestResult(Ids.ofDescriptor(descriptor), caseOf(descriptor), name);
  }

  private static String caseOf(Object descriptor) {
    return Reflect.call(descriptor, "getUniqueId").toString();
  }

  private static boolean isTest(Object descriptor) {
    return Reflect.call(descriptor, "isTest");
  }
}
