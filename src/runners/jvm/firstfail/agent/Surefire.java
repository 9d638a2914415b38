package firstfail.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Orders Surefire's test classes, and follows its providers through them. It lists the classes in the forked JVM if
 * there is just one, and otherwise in Maven's.
 */
final class Surefire {
  private static final String SUREFIRE = "org.apache.maven.surefire.";
  private static final String PLATFORM_PROVIDER = SUREFIRE + "junitplatform.JUnitPlatformProvider";
  private static final String PLATFORM_RERUN = "buildLauncherDiscoveryRequestForRerunFailures";

  private Surefire() {}

  static void addHooks() {
    Hooks.add(SUREFIRE + "api.util.DefaultRunOrderCalculator", "orderTestClasses", Surefire::sortClasses);
    // Its package before 3.0.0-M5.
    Hooks.add(SUREFIRE + "util.DefaultRunOrderCalculator", "orderTestClasses", Surefire::sortClasses);
    Hooks.add(SUREFIRE + "booter.ForkedBooter", "runSuitesInProcess", Surefire::runFork);
    Hooks.add(SUREFIRE + "junit4.JUnit4Provider", "executeTestSet", Surefire::runClass);
    Hooks.add(SUREFIRE + "junit4.JUnit4Provider", "invoke", Surefire::invokeJUnit);
    Hooks.add(SUREFIRE + "junitcore.JUnitCoreProvider", "invoke", Surefire::invokeJUnit);
    Hooks.add(SUREFIRE + "common.junit4.JUnitTestFailureListener", "reset", Surefire::beginRerun);
    Hooks.add(PLATFORM_PROVIDER, "invoke", Surefire::invokeJUnit);
    Hooks.addIfPresent(PLATFORM_PROVIDER, PLATFORM_RERUN, Surefire::beginRerun);
    Hooks.add(SUREFIRE + "testng.utils.FailFastNotifier", "beforeInvocation", Surefire::noticeSkipping);
    Hooks.add(SUREFIRE + "junit.JUnit3Provider", "invoke", call -> noteUnobserved("JUnit 3", call));
    Hooks.add(SUREFIRE + "testng.TestNGProvider", "invoke", call -> noteUnobserved("TestNG", call));
  }

  private static Object sortClasses(Call ordering) throws Throwable {
    Object testsToRun = ordering.proceed();
    // A private overload returns nothing.
    if (testsToRun != null) {
      List<Class<?>> classes = new ArrayList<>(Reflect.<List<Class<?>>>field(testsToRun, "locatedClasses", null));
      classes.forEach(each -> Plan.reportDefaultOrder(each.getName()));
      classes.sort(Comparator.comparingInt(each -> Order.ofClass(each.getName())));
      Reflect.setIfPresent(testsToRun, "locatedClasses", classes);
      classes.forEach(each -> Plan.add(each.getName()));
    }
    return testsToRun;
  }

  private static Object runFork(Call run) throws Throwable {
    run.proceed();
    Plan.close(true);
    return run.proceed();
  }

  /** Left out after a stop, since it would write an empty report. It includes the class's reruns. */
  private static Object runClass(Call execute) throws Throwable {
    Plan.runClass(((Class<?>) execute.arguments[0]).getName(), execute);
    ProjectRetries.finalizeFailures();
    return null;
  }

  private static Object invokeJUnit(Call invoke) throws Throwable {
    ProjectRetries.expect(rerunsOf(invoke.self) > 0 ? SharedFolder.newFile("reruns") : null);
    invoke.proceed();
    ProjectRetries.finalizeFailures();
    return invoke.proceed();
  }

  /** The older providers have no reruns, whatever the POM says. */
  private static int rerunsOf(Object provider) {
    Method[] methods = provider.getClass().getDeclaredMethods();
    if (Arrays.stream(methods).noneMatch(method -> method.getName().equals(PLATFORM_RERUN))) {
      return Reflect.field(provider, "rerunFailingTestsCount", 0);
    }
    Object request = Reflect.call(Reflect.field(provider, "parameters", null), "getTestRequest");
    return Reflect.call(request, "getRerunFailingTestsCount");
  }

  private static Object beginRerun(Call preparation) throws Throwable {
    ProjectRetries.beginRound();
    return preparation.proceed();
  }

  /** It throws to have TestNG skip a test. */
  private static Object noticeSkipping(Call beforeTest) throws Throwable {
    try {
      return beforeTest.proceed();
    } catch (RuntimeException skip) {
      Plan.markSkippedAfterFailures();
      throw skip;
    }
  }

  private static Object noteUnobserved(String framework, Call invoke) throws Throwable {
    SharedFolder.note(
        framework + " is given its classes in order, but firstfail cannot see its results or stop it early.");
    return invoke.proceed();
  }
}
