package firstfail.agent;

/** What Surefire or Failsafe made of one execution, which also covers the tests that the agent cannot see. */
final class MavenSummary {
  private MavenSummary() {}

  static Object record(Call handleSummary) throws Throwable {
    Object result = handleSummary.arguments[0];
    boolean isBroken;
    // Surefire 2.12 wraps the result and the exception in one object.
    if (handleSummary.arguments.length == 1) {
      isBroken = Reflect.call(result, "getFirstException") != null;
      result = Reflect.call(result, "getResultOfLastSuccessfulRun");
    } else {
      isBroken = handleSummary.arguments[1] != null;
    }
    isBroken = isBroken || result == null || Reflect.<Boolean>call(result, "isFailureOrTimeout");
    Plan.close(!isBroken);
    int failures = result == null ? 0 : failures(handleSummary.self, result);
    SharedFolder.write("counted", String.valueOf(failures));
    if (isBroken) {
      SharedFolder.write("broken");
    }
    if (isBroken || failures > 0) {
      SharedFolder.stopIfFailingFast();
    }
    return Maven.isRerun() ? null : handleSummary.proceed();
  }

  private static int failures(Object mojo, Object result) {
    int failures = Reflect.<Integer>call(result, "getFailures") + Reflect.<Integer>call(result, "getErrors");
    int tooManyFlakes = Reflect.field(mojo, "failOnFlakeCount", 0);
    int flakes = tooManyFlakes > 0 ? Reflect.<Integer>call(result, "getFlakes") : 0;
    return flakes >= tooManyFlakes ? failures + flakes : failures;
  }

  /** With -Dtest or failIfNoTests, a stop before the first test would fail the build. */
  static Object reportUnlessNothingStarted(Call report) throws Throwable {
    Object result = report.arguments[1];
    boolean forkFailed = report.arguments.length > 3 && report.arguments[3] != null;
    boolean nothingStarted =
        SharedFolder.isStopped()
            && !forkFailed
            && Reflect.<Integer>call(result, "getCompletedCount") == 0
            && !Reflect.<Boolean>call(result, "isFailureOrTimeout");
    return nothingStarted ? null : report.proceed();
  }
}
