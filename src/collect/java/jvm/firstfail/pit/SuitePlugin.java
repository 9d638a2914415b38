package firstfail.pit;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.pitest.classinfo.ClassByteArraySource;
import org.pitest.help.PitHelpError;
import org.pitest.testapi.Configuration;
import org.pitest.testapi.TestGroupConfig;
import org.pitest.testapi.TestPluginFactory;
import org.pitest.testapi.TestSuiteFinder;
import org.pitest.testapi.TestUnitFinder;

/**
 * Gives PIT exactly the tests that were measured. PIT's own JUnit 4 support merges a class with
 * class-level set-up into one test, which would lose columns of the kill matrix.
 */
public final class SuitePlugin implements TestPluginFactory {
  @Override
  public Configuration createTestFrameworkConfiguration(
      TestGroupConfig groups, ClassByteArraySource source, Collection<String> runners, Collection<String> methods) {
    return new Configuration() {
      @Override
      public int priority() {
        return 0;
      }

      @Override
      public TestUnitFinder testUnitFinder() {
        return (type, listener) -> ListedTest.of(type);
      }

      /** An empty answer would hand the class to PIT's own suite finder. */
      @Override
      public TestSuiteFinder testSuiteFinder() {
        return type -> List.of(type);
      }

      @Override
      public Optional<PitHelpError> verifyEnvironment() {
        return Optional.empty();
      }
    };
  }

  @Override
  public String name() {
    return "firstfail";
  }

  @Override
  public String description() {
    return "The tests measured by firstfail";
  }
}
