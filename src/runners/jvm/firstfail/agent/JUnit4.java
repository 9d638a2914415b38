package firstfail.agent;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Orders, selects and stops JUnit 4's tests, and JUnit 3's that it runs. A test may run JUnit itself, and what fails in
 * there is no failure, so this follows only the notifiers that the build tool listens to.
 */
final class JUnit4 {
  static final String NOTIFIER = "org.junit.runner.notification.RunNotifier";

  private static final String PARENT_RUNNER = "org.junit.runners.ParentRunner";
  private static final String JUNIT3_RUNNER = "org.junit.internal.runners.JUnit38ClassRunner";

  /** Those notifiers, the runners that they are given to, and the listeners and results of JUnit 3 that feed them. */
  private static final Set<Object> CONTROLLED = weakSet();

  /** The same notifiers without the Vintage engine's, which {@link PlatformRecorder} records. */
  private static final Set<Object> RECORDED = weakSet();

  private JUnit4() {}

  static void addHooks() {
    JUnit4Recorder.addHooks();
    JUnit4Roots.addHooks();
    Hooks.add(NOTIFIER, "addListener", JUnit4::recognize);
    Hooks.add(PARENT_RUNNER, "run", run -> isControlled(run) ? runSelected(run) : run.proceed());
    Hooks.add(JUNIT3_RUNNER, "run", run -> isControlled(run) ? runSelected(run) : run.proceed());
    Hooks.add("org.junit.runners.BlockJUnit4ClassRunner", "runChild", JUnit4::runUnlessStopped);
    Hooks.add(JUNIT3_RUNNER, "createAdaptingListener", JUnit4::recognizeAdapter);
    Hooks.add("junit.framework.TestResult", "addListener", JUnit4::recognizeResult);
    Hooks.add("junit.framework.TestSuite", "runTest", JUnit4::runSuiteMember);
    if (Selection.IS_PARTIAL) {
      Hooks.add(PARENT_RUNNER, "getFilteredChildren", JUnit4::selectChildren);
    }
  }

  static boolean isRecorded(Object notifier) {
    return RECORDED.contains(notifier);
  }

  private static Object recognize(Call addListener) throws Throwable {
    String listener = addListener.arguments[0] == null ? "" : addListener.arguments[0].getClass().getName();
    if (listener.startsWith("org.apache.maven.surefire.") || listener.startsWith("org.gradle.")) {
      CONTROLLED.add(addListener.self);
      RECORDED.add(addListener.self);
    } else if (listener.startsWith("org.junit.vintage.") && !Platform.isInsideTest()) {
      CONTROLLED.add(addListener.self);
    }
    return addListener.proceed();
  }

  private static Object recognizeAdapter(Call createListener) throws Throwable {
    if (isControlled(createListener)) {
      CONTROLLED.add(createListener.proceed());
    }
    return createListener.proceed();
  }

  private static Object recognizeResult(Call addListener) throws Throwable {
    Object listener = addListener.arguments[0];
    // Another listener may be a proxy that cannot be hashed, as that of Surefire's JUnit 3 provider is.
    if (listener != null && listener.getClass().getName().startsWith(JUNIT3_RUNNER) && isControlled(addListener)) {
      CONTROLLED.add(addListener.self);
    }
    return addListener.proceed();
  }

  private static Object runSelected(Call run) throws Throwable {
    if (Plan.skipIfStopped() || !isSelected(run.self)) {
      return null;
    }
    CONTROLLED.add(run.self);
    try {
      JUnit4Order.sortMethods(run);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError problem) {
      SharedFolder.noteFailure("order a class's tests", problem);
    }
    if (!isRecorded(run.arguments[0])) {
      return run.proceed();
    }
    Object description = Reflect.call(run.self, "getDescription");
    String runnersClass = JUnit4Roots.classOf(run.self);
    JUnit4Roots.run(run);
    String planned = runnersClass == null ? JUnit4Roots.plannedClassOf(description) : runnersClass;
    ProjectRetries.containerEnded(JUnit4Recorder.caseOf(description, planned));
    return null;
  }

  private static boolean isSelected(Object runner) {
    if (!Selection.IS_PARTIAL) {
      return true;
    }
    String planned = JUnit4Roots.classOf(runner);
    if (planned != null && Selection.has(planned)) {
      return true;
    }
    // Surefire may wrap the planned classes in a suite of its own, whose description need not name them.
    boolean isWrapper = planned == null && Plan.runningClasses().isEmpty();
    return isWrapper || Selection.hasAnyOf(Reflect.call(runner, "getDescription"), Ids::ofDescription);
  }

  private static Object selectChildren(Call getChildren) throws Throwable {
    if (!CONTROLLED.contains(getChildren.self)) {
      return getChildren.proceed();
    }
    List<Object> children = new ArrayList<>((Collection<?>) getChildren.proceed());
    Class<?> runner = getChildren.load("org.junit.runner.Runner");
    children.removeIf(
        child ->
            runner.isInstance(child)
                ? !isSelected(child)
                : !Selection.hasAnyOf(Reflect.call(getChildren.self, "describeChild", child), Ids::ofDescription));
    return children;
  }

  private static Object runSuiteMember(Call runTest) throws Throwable {
    Object test = runTest.arguments[0];
    boolean isLeftOut =
        Selection.IS_PARTIAL
            && isControlled(runTest)
            && runTest.load("junit.framework.TestCase").isInstance(test)
            && !Selection.has(Ids.ofReportedName(test.getClass().getName(), Reflect.call(test, "getName")));
    return isLeftOut ? null : runUnlessStopped(runTest);
  }

  private static Object runUnlessStopped(Call run) throws Throwable {
    return isControlled(run) ? run.proceedUnlessStopped() : run.proceed();
  }

  private static boolean isControlled(Call run) {
    return CONTROLLED.contains(run.arguments[run.arguments.length - 1]);
  }

  private static Set<Object> weakSet() {
    return Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  }
}
