package firstfail.agent;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.util.List;

/** In Maven's own JVM: passes the agent on to the JVMs that Surefire and Failsafe fork, and forks none after a stop. */
final class Maven {
  private static final String PLUGIN = "org.apache.maven.plugin.surefire.";

  /** Held until the JVM ends. */
  private static FileLock lock;

  private Maven() {}

  /** A build that a test starts inherits MAVEN_OPTS, but its tests are not the user's. */
  static boolean isOutermostBuild() throws IOException {
    lock = new FileOutputStream(Run.file("maven.lock"), true).getChannel().tryLock();
    return lock != null;
  }

  static void addHooks() {
    Hooks.add(PLUGIN + "AbstractSurefireMojo", "execute", Call::proceedUnlessStopped);
    Hooks.add(PLUGIN + "AbstractSurefireMojo", "executeAfterPreconditionsChecked", Maven::noteLimits);
    Hooks.add(PLUGIN + "AbstractSurefireMojo", "getArgLine", Maven::withAgent);
    Hooks.add(PLUGIN + "booterclient.ForkStarter", "fork", Maven::forkUnlessStopped);
    Hooks.add(PLUGIN + "SurefireHelper", "reportExecution", Maven::reportUnlessNothingStarted);
  }

  private static Object withAgent(Call getArgLine) throws Throwable {
    Object own = getArgLine.proceed();
    String agent = "\"-javaagent:" + Run.file("firstfail-agent.jar") + "=surefire," + Run.folder() + "\"";
    return own == null ? agent : agent + " " + own;
  }

  private static Object forkUnlessStopped(Call fork) throws Throwable {
    if (!Run.isStopped()) {
      return fork.proceed();
    }
    return fork.returnType().getConstructor(int.class, int.class, int.class, int.class).newInstance(0, 0, 0, 0);
  }

  /** With -Dtest or failIfNoTests, a stop before the first test would fail the build. */
  private static Object reportUnlessNothingStarted(Call report) throws Throwable {
    Object result = report.arguments[1];
    boolean forkFailed = report.arguments.length > 3 && report.arguments[3] != null;
    Evidence.count(result);
    boolean nothingStarted =
        Run.isStopped()
            && !forkFailed
            && Reflect.<Integer>call(result, "getCompletedCount") == 0
            && !Reflect.<Boolean>call(result, "isFailureOrTimeout");
    return nothingStarted ? null : report.proceed();
  }

  private static Object noteLimits(Call execution) throws Throwable {
    Object mojo = execution.self;
    if (Reflect.<List<?>>call(Reflect.call(mojo, "getSession"), "getProjects").size() > 1) {
      Run.note("Maven decides the order of modules, so tests are ordered within each module.");
    }
    if (Reflect.<Integer>call(mojo, "getEffectiveForkCount") > 1) {
      Run.note("Surefire runs several JVMs at once, so classes start in order but overlap.");
    }
    String parallel = Reflect.call(mojo, "getParallel");
    if (parallel != null && !parallel.trim().isEmpty() && !parallel.equals("none")) {
      Run.note("Surefire runs tests in parallel, so they follow the order only roughly.");
    }
    String reruns = "getRerunFailingTestsCount";
    if (Run.failsFast() && Reflect.has(mojo, reruns) && Reflect.<Integer>call(mojo, reruns) > 0) {
      Run.note("The run stops at the first failure, so Surefire does not get to rerun that test.");
    }
    return execution.proceed();
  }
}
