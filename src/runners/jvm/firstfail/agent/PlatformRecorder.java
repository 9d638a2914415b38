package firstfail.agent;

import firstfail.agent.Run.Outcome;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Records the events of one engine's run on their way to the JUnit Platform's own listener. */
final class PlatformRecorder {
  final Object root;

  /** The EngineExecutionListener for the engine to use. */
  final Object listener;

  /** When each unfinished test and container below the root started. */
  private final Map<Object, Long> started = new ConcurrentHashMap<>();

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
    Object parent = Reflect.optional(descriptor, "getParent");
    return parent != null && (parent == root || isBelowRoot(parent));
  }

  private Object forward(Object own, Method event, Object[] arguments) throws Throwable {
    try {
      record(event.getName(), arguments);
    } catch (IOException | RuntimeException | LinkageError problem) {
      Run.noteFailure("record a test", problem);
    }
    try {
      return event.invoke(own, arguments);
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }

  private void record(String event, Object[] arguments) throws IOException {
    if (event.equals("executionStarted") && arguments[0] != root) {
      if (isTest(arguments[0])) {
        Evidence.begin(Ids.ofDescriptor(arguments[0]));
      }
      started.put(arguments[0], System.nanoTime());
    } else if (event.equals("executionSkipped")) {
      Run.end(Ids.ofDescriptor(arguments[0]), Outcome.SKIPPED, 0);
    } else if (event.equals("executionFinished")) {
      finish(arguments[0], arguments[1]);
    }
  }

  private void finish(Object descriptor, Object result) throws IOException {
    String status = Reflect.<Enum<?>>call(result, "getStatus").name();
    Long start = started.remove(descriptor);
    Outcome outcome =
        status.equals("SUCCESSFUL") ? Outcome.PASSED : status.equals("FAILED") ? Outcome.FAILED : Outcome.SKIPPED;
    if (outcome == Outcome.FAILED) {
      Evidence.explain(Ids.ofDescriptor(descriptor), Reflect.optional(result, "getThrowable"));
    }
    if (isTest(descriptor)) {
      Run.end(Ids.ofDescriptor(descriptor), outcome, start == null ? 0 : System.nanoTime() - start);
      Evidence.end(Ids.ofDescriptor(descriptor));
    } else if (outcome != Outcome.PASSED) {
      // A container's time is mostly that of its tests, which have their own lines.
      Run.end(Ids.ofDescriptor(descriptor), outcome, 0);
    }
  }

  private static boolean isTest(Object descriptor) {
    return Reflect.call(descriptor, "isTest");
  }
}
