package firstfail.agent;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.util.ArrayList;
import java.util.List;

/** In Maven's own JVM: configures Surefire and Failsafe, and passes the agent on to the JVMs that they fork. */
final class Maven {
  private static final String PLUGIN = "org.apache.maven.plugin.surefire.";
  private static final String FAILSAFE = "org.apache.maven.plugin.failsafe.";

  /** Held until the JVM ends. */
  private static FileLock lock;

  private Maven() {}

  /** A build that a test starts inherits MAVEN_OPTS, but its tests are not the user's. */
  static boolean isOutermostBuild() throws IOException {
    lock = new FileOutputStream(SharedFolder.file("maven.lock"), true).getChannel().tryLock();
    return lock != null;
  }

  static void addHooks() {
    Hooks.add(PLUGIN + "AbstractSurefireMojo", "execute", Maven::execute);
    Hooks.add(PLUGIN + "AbstractSurefireMojo", "executeAfterPreconditionsChecked", Maven::runSelected);
    Hooks.add(PLUGIN + "AbstractSurefireMojo", "getArgLine", Maven::withAgent);
    Hooks.add(PLUGIN + "booterclient.ForkStarter", "fork", Maven::forkUnlessStopped);
    Hooks.add(PLUGIN + "SurefireHelper", "reportExecution", MavenSummary::reportUnlessNothingStarted);
    Hooks.add(PLUGIN + "SurefireMojo", "handleSummary", MavenSummary::record);
    // Its name in older versions.
    Hooks.add(PLUGIN + "SurefirePlugin", "handleSummary", MavenSummary::record);
    Hooks.add(FAILSAFE + "IntegrationTestMojo", "handleSummary", MavenSummary::record);
    Hooks.add(FAILSAFE + "VerifyMojo", "execute", Maven::verify);
    if (SharedFolder.isAttempt()) {
      Hooks.add("org.apache.maven.plugin.DefaultBuildPluginManager", "executeMojo", Maven::executeIfHarmless);
    }
  }

  /** Its results are only for firstfail, so they neither end the build nor go into Failsafe's summary. */
  static boolean isRerun() {
    return SharedFolder.isAttempt() || Selection.IS_PARTIAL;
  }

  /** Sets the mojo's fields, since a value in the POM beats one given with -D. */
  private static Object execute(Call execute) throws Throwable {
    Object mojo = execute.self;
    if (SharedFolder.isHealing() || isRerun()) {
      Reflect.setIfPresent(mojo, "skipAfterFailureCount", 0);
    }
    if (SharedFolder.isAttempt()) {
      Reflect.setIfPresent(mojo, "rerunFailingTestsCount", 0);
      Reflect.setIfPresent(mojo, "reportsDirectory", new File(SharedFolder.newFile("reports") + ".d", "reports"));
    }
    ignoreFailuresIfHealing(mojo);
    return execute.proceedUnlessStopped();
  }

  private static Object verify(Call verify) throws Throwable {
    ignoreFailuresIfHealing(verify.self);
    return isRerun() ? null : verify.proceed();
  }

  private static void ignoreFailuresIfHealing(Object mojo) throws IllegalAccessException {
    if (SharedFolder.isHealing()) {
      Reflect.setIfPresent(mojo, "testFailureIgnore", true);
    }
  }

  /** An attempt must not publish anything, nor clean away the first run's reports. */
  private static Object executeIfHarmless(Call executeMojo) throws Throwable {
    Object execution = executeMojo.arguments[1];
    String phase = Reflect.call(execution, "getLifecyclePhase");
    String plugin = Reflect.call(execution, "getArtifactId");
    boolean isHarmful =
        plugin.matches("maven-(install|deploy)-plugin")
            || (phase == null ? plugin.equals("maven-clean-plugin") : phase.matches("clean|install|(site-)?deploy"));
    return isHarmful ? null : executeMojo.proceed();
  }

  /** With no class selected, no provider is resolved and no JVM is forked. */
  private static Object runSelected(Call execution) throws Throwable {
    Object scan = execution.arguments[0];
    Object reports = Reflect.call(execution.self, "getReportsDirectory");
    int found = Reflect.call(scan, "size");
    List<String> classes = new ArrayList<>();
    for (int i = 0; i < found; i++) {
      String name = Reflect.call(scan, "getClassName", i);
      if (!Selection.hasAnyOf(name)) {
        SharedFolder.write("unselected", name);
      } else if (ClassSelection.accept(name, reports)) {
        classes.add(name);
      }
    }
    // TestNG's suite files name classes that the scan does not.
    boolean isPartial = Selection.IS_PARTIAL || classes.size() < found || !ClassSelection.isFirstShard();
    if (isPartial && classes.isEmpty()) {
      return null;
    }
    if (isPartial) {
      execution.arguments[0] = scan.getClass().getConstructor(List.class).newInstance(classes);
    }
    noteLimits(execution.self);
    return execution.proceed();
  }

  private static Object withAgent(Call getArgLine) throws Throwable {
    Object own = getArgLine.proceed();
    String agent =
        "\"-javaagent:" + SharedFolder.file("firstfail-agent.jar") + "=surefire," + SharedFolder.folder() + "\"";
    return own == null ? agent : agent + " " + own;
  }

  private static Object forkUnlessStopped(Call fork) throws Throwable {
    if (!SharedFolder.isStopped()) {
      return fork.proceed();
    }
    return fork.returnType().getConstructor(int.class, int.class, int.class, int.class).newInstance(0, 0, 0, 0);
  }

  private static void noteLimits(Object mojo) {
    if (Reflect.<List<?>>call(Reflect.call(mojo, "getSession"), "getProjects").size() > 1) {
      SharedFolder.note("Maven decides the order of modules, so tests are ordered within each module.");
    }
    if (Reflect.has(mojo, "getEffectiveForkCount") && Reflect.<Integer>call(mojo, "getEffectiveForkCount") > 1) {
      SharedFolder.note("Surefire runs several JVMs at once, so classes start in order but overlap.");
    }
    String parallel = Reflect.call(mojo, "getParallel");
    if (parallel != null && !parallel.trim().isEmpty() && !parallel.equals("none")) {
      SharedFolder.note("Surefire runs tests in parallel, so they follow the order only roughly.");
    }
  }
}
