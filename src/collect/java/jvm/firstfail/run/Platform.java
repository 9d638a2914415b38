package firstfail.run;

import java.util.function.Predicate;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs JUnit 3, 4 and 5 tests through the JUnit Platform, one at a time. */
public final class Platform {
  private final Launcher launcher = LauncherFactory.create();

  public void run(DiscoverySelector what, Predicate<TestDescriptor> keep, TestExecutionListener listener) {
    PostDiscoveryFilter filter = test -> FilterResult.includedIf(keep.test(test));
    launcher.execute(
        LauncherDiscoveryRequestBuilder.request()
            .selectors(what)
            .filters(filter)
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
            .configurationParameter("junit.vintage.execution.parallel.enabled", "false")
            .build(),
        listener);
  }
}
