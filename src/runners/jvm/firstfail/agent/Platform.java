package firstfail.agent;

import java.util.Collection;

/** Hooks into the JUnit Platform as each engine starts on its tests. */
final class Platform {
  private static final String NODE_TASK = "org.junit.platform.engine.support.hierarchical.NodeTestTask";

  /** The engine's run that the build started last, as opposed to one that a test or a suite started. */
  private static volatile PlatformRecorder current;

  private static String previousEngine;

  private Platform() {}

  static void addHooks(boolean plans) {
    Hooks.add("org.junit.platform.engine.ExecutionRequest", "getEngineExecutionListener", call -> listen(call, plans));
    Hooks.add(NODE_TASK, "execute", execute -> isLeftOut(execute.field("testDescriptor")) ? null : execute.proceed());
    // A JUnit 4 class may have a runner that is none of JUnit's own.
    Hooks.add(
        "org.junit.vintage.engine.execution.RunnerExecutor",
        "execute",
        execute -> isLeftOut(execute.arguments[0]) ? null : execute.proceed());
  }

  static boolean isInsideTest() {
    return current != null && current.isInsideTest();
  }

  /** Every engine asks for the listener before it runs anything, and some ask again. */
  private static synchronized Object listen(Call getListener, boolean plans) throws Throwable {
    Object root = Reflect.call(getListener.self, "getRootTestDescriptor");
    if (current != null && current.root == root) {
      return current.listener;
    }
    Collection<?> classes = Reflect.call(root, "getChildren");
    if (classes.isEmpty() || (current != null && current.isInsideAnything())) {
      return getListener.proceed();
    }
    current = new PlatformRecorder(root, getListener.returnType(), getListener.proceed());
    try {
      order(getListener, root);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError problem) {
      SharedFolder.noteFailure("order an engine's tests", problem);
    }
    if (plans) {
      GradleWorker.plan(Reflect.<Collection<?>>call(root, "getChildren").stream().map(Ids::ofDescriptor));
    }
    return current.listener;
  }

  private static void order(Call getListener, Object root) throws ReflectiveOperationException {
    String engine = Reflect.optional(Reflect.call(root, "getUniqueId"), "getEngineId");
    Object settings = Reflect.call(getListener.self, "getConfigurationParameters");
    if (previousEngine != null && !previousEngine.equals(engine)) {
      SharedFolder.note("JUnit runs its engines one after another, so tests are ordered within each engine.");
    }
    previousEngine = engine;
    String parallel = Reflect.optional(settings, "get", engine.replace('-', '.') + ".execution.parallel.enabled");
    if (parallel != null && Boolean.parseBoolean(parallel.trim())) {
      SharedFolder.note("JUnit runs tests in parallel, so they follow the order only roughly.");
    }
    if (engine.equals("junit-jupiter")) {
      new JupiterOrder(getListener, settings).sort(root);
      try {
        getListener.load(NODE_TASK);
      } catch (ClassNotFoundException tooOld) {
        SharedFolder.note("JUnit Jupiter before 5.3 cannot be stopped early.");
      }
    } else if (!engine.equals("junit-vintage")) {
      SharedFolder.note(
          "The " + engine + " engine is given its classes in order, but may reorder them or not stop early.");
    }
  }

  private static boolean isLeftOut(Object descriptor) {
    if (!(Selection.IS_PARTIAL || SharedFolder.isStopped()) || current == null || !current.isBelowRoot(descriptor)) {
      return false;
    }
    return Plan.skipIfStopped() || !Selection.hasAnyOf(descriptor, Ids::ofDescriptor);
  }
}
