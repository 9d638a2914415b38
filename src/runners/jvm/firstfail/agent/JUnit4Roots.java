package firstfail.agent;

import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Knows the planned class that each JUnit 4 test runs in. A suite's description need not name its class, so that is
 * noted as its runner is built.
 */
final class JUnit4Roots {
  private static final ThreadLocal<Boolean> IS_BUILDING = ThreadLocal.withInitial(() -> false);

  /** By runner, for those that were not built as a member of another. */
  private static final Map<Object, String> CLASSES = Collections.synchronizedMap(new WeakHashMap<>());

  private static final List<Root> RUNNING = new CopyOnWriteArrayList<>();

  private static final class Root {
    final Set<Object> descriptions = new HashSet<>();
    final Thread thread = Thread.currentThread();
    final String name;

    Root(String name, Object description) {
      this.name = name;
      add(description);
    }

    private void add(Object description) {
      descriptions.add(description);
      Reflect.<Collection<?>>call(description, "getChildren").forEach(this::add);
    }
  }

  private JUnit4Roots() {}

  static void addHooks() {
    Hooks.add("org.junit.runners.model.RunnerBuilder", "safeRunnerForClass", JUnit4Roots::build);
  }

  private static Object build(Call build) throws Throwable {
    if (IS_BUILDING.get()) {
      return build.proceed();
    }
    IS_BUILDING.set(true);
    try {
      Object runner = build.proceed();
      if (runner != null) {
        CLASSES.put(runner, ((Class<?>) build.arguments[0]).getName());
      }
      return runner;
    } finally {
      IS_BUILDING.remove();
    }
  }

  /** The planned class that a runner is for, or null. */
  static String classOf(Object runner) {
    return CLASSES.get(runner);
  }

  static Object run(Call run) throws Throwable {
    String name = classOf(run.self);
    // A custom suite may build its members only as it runs.
    if (name == null || RUNNING.stream().anyMatch(root -> root.thread == Thread.currentThread())) {
      return run.proceedUnlessStopped();
    }
    Root root = new Root(name, Reflect.call(run.self, "getDescription"));
    RUNNING.add(root);
    try {
      return Plan.runClass(name, run);
    } finally {
      RUNNING.remove(root);
    }
  }

  /** Null if it is not known. */
  static String plannedClassOf(Object description) {
    String found = null;
    for (Root root : RUNNING) {
      if (root.thread == Thread.currentThread()) {
        return root.name;
      }
      if (root.descriptions.contains(description)) {
        found = root.name;
      }
    }
    return found;
  }
}
