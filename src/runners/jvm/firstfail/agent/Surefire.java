package firstfail.agent;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Orders Surefire's test classes. It lists them in the forked JVM if there is just one, and otherwise in Maven's. */
final class Surefire {
  private static final String SUREFIRE = "org.apache.maven.surefire.";

  private Surefire() {}

  static void addHooks() {
    Hooks.add(SUREFIRE + "api.util.DefaultRunOrderCalculator", "orderTestClasses", Surefire::sortClasses);
    // Its package before 3.0.0-M5.
    Hooks.add(SUREFIRE + "util.DefaultRunOrderCalculator", "orderTestClasses", Surefire::sortClasses);
    // Otherwise each class after a stop would get an empty report.
    Hooks.add(SUREFIRE + "junit4.JUnit4Provider", "executeTestSet", Call::proceedUnlessStopped);
    Hooks.add(SUREFIRE + "junit.JUnit3Provider", "invoke", call -> noteUnobserved("JUnit 3", call));
    Hooks.add(SUREFIRE + "testng.TestNGProvider", "invoke", call -> noteUnobserved("TestNG", call));
  }

  private static Object sortClasses(Call ordering) throws Throwable {
    Object testsToRun = ordering.proceed();
    // A private overload returns nothing.
    if (testsToRun != null) {
      Field located = testsToRun.getClass().getDeclaredField("locatedClasses");
      located.setAccessible(true);
      List<Class<?>> classes = new ArrayList<>();
      ((List<?>) located.get(testsToRun)).forEach(each -> classes.add((Class<?>) each));
      classes.sort(Comparator.comparingInt(each -> Order.ofClass(each.getName())));
      located.set(testsToRun, classes);
      classes.forEach(each -> Run.plan(each.getName()));
    }
    return testsToRun;
  }

  private static Object noteUnobserved(String framework, Call invoke) throws Throwable {
    Run.note(framework + " is given its classes in order, but firstfail cannot see its results or stop it early.");
    return invoke.proceed();
  }
}
