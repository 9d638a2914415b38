package firstfail.pit;

import firstfail.Tsv;
import firstfail.run.Platform;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.pitest.testapi.AbstractTestUnit;
import org.pitest.testapi.Description;
import org.pitest.testapi.ResultCollector;
import org.pitest.testapi.TestUnit;

/** One measured test inside a PIT minion, named by its number since PIT does not escape names. */
final class ListedTest extends AbstractTestUnit {
  private static final Path FOLDER = Path.of(System.getProperty("firstfail.pit"));
  private static final boolean UNMUTATED = System.getProperty("sun.java.command", "").contains("CoverageMinion");
  private static final Map<String, List<String[]>> ROWS_BY_CLASS = readRows();

  static {
    if (UNMUTATED) {
      // PIT takes this JVM for dead soon after it ends, even with much of its coverage still unread.
      Runnable outlivePit = () -> ProcessHandle.current().parent().ifPresent(pit -> pit.onExit().join());
      Runtime.getRuntime().addShutdownHook(new Thread(outlivePit));
    }
  }

  /** Started at its first use, which a minion of plain tests is spared. */
  private static final class Lazy {
    static final Platform PLATFORM = new Platform();
  }

  private final Class<?> type;
  private final String uniqueId;

  private ListedTest(Class<?> type, String number, String uniqueId) {
    super(new Description(number, type));
    this.type = type;
    this.uniqueId = uniqueId;
  }

  static List<TestUnit> of(Class<?> type) {
    return ROWS_BY_CLASS.getOrDefault(type.getName(), List.of()).stream()
        .<TestUnit>map(row -> new ListedTest(type, row[1], row[2]))
        .toList();
  }

  @Override
  public void execute(ResultCollector collector) {
    collector.notifyStart(getDescription());
    Optional<PlainJUnit4> plain = PlainJUnit4.of(type, uniqueId);
    Optional<Throwable> failure = plain.isPresent() ? plain.get().run() : runOnPlatform();
    if (failure.isEmpty()) {
      collector.notifyEnd(getDescription());
    } else {
      noteIfUnmutated();
      collector.notifyEnd(getDescription(), failure.get());
    }
  }

  private Optional<Throwable> runOnPlatform() {
    List<Throwable> failures = new ArrayList<>();
    TestExecutionListener listener =
        new TestExecutionListener() {
          @Override
          public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            // A JUnit 3 suite may run neighbours that cannot be filtered out.
            boolean concernsUs = !test.isTest() || test.getUniqueId().equals(uniqueId)
                || test.getLegacyReportingName().equals("initializationError");
            if (concernsUs && result.getStatus() == TestExecutionResult.Status.FAILED) {
              failures.add(result.getThrowable().orElseGet(AssertionError::new));
            }
          }
        };
    try {
      Lazy.PLATFORM.run(DiscoverySelectors.selectUniqueId(uniqueId), test -> true, listener);
    } catch (RuntimeException | LinkageError inDiscovery) {
      failures.add(inDiscovery);
    }
    return failures.stream().findFirst();
  }

  /** PIT skips such a test without a word in its report, which would read as killing nothing. */
  private void noteIfUnmutated() {
    try {
      if (UNMUTATED) {
        String line = getDescription().getName() + "\n";
        Files.writeString(FOLDER.resolve("failing.txt"), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      }
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }

  private static Map<String, List<String[]>> readRows() {
    try {
      return Files.readAllLines(FOLDER.resolve("tests.tsv")).stream()
          .map(Tsv::fields)
          .collect(Collectors.groupingBy(row -> row[0]));
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }
}
