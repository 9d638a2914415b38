package firstfail.run;

import firstfail.Tsv;
import firstfail.edit.EditCompiler;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;

/** Serves requests from standard input. The caller keeps the time limits, and kills it if stuck. */
public final class Worker {
  /** Sets replies apart from whatever the JVM or native code prints. */
  private static final String MARK = "\n@firstfail\t";

  private final PrintStream replies = new PrintStream(System.out, false, StandardCharsets.UTF_8);
  private final Platform platform = new Platform();
  private final Set<String> skipped = new HashSet<>();
  private final Set<String> testClasses = new HashSet<>();
  private final Locale locale = Locale.getDefault();
  private final TimeZone zone = TimeZone.getDefault();
  private EditCompiler compiler;
  private ProjectLoader loader;

  private Worker() {}

  public static void main(String[] args) throws IOException {
    Worker worker = new Worker();
    BlockingQueue<String> requests = listen(System.in);
    PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream());
    System.setIn(InputStream.nullInputStream());
    System.setOut(nowhere);
    System.setErr(nowhere);
    try {
      while (true) {
        String[] request = Tsv.fields(next(requests));
        worker.serve(request[0], Arrays.asList(request).subList(1, request.length));
        worker.reply("end");
      }
    } catch (Throwable fatal) {
      worker.reply(Tsv.line("fatal", Reporter.describe(fatal)));
      Runtime.getRuntime().halt(1);
    }
  }

  /** Reads on a thread of its own, so that a stuck test cannot outlive the caller. */
  private static BlockingQueue<String> listen(InputStream input) {
    BlockingQueue<String> requests = new LinkedBlockingQueue<>();
    BufferedReader lines = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
    new Thread(
            () -> {
              lines.lines().forEach(requests::add);
              Runtime.getRuntime().halt(0);
            })
        .start();
    return requests;
  }

  private static String next(BlockingQueue<String> requests) {
    while (true) {
      try {
        return requests.take();
      } catch (InterruptedException leftByTest) {
        // The flag is now clear; wait again.
      }
    }
  }

  private void serve(String command, List<String> arguments) throws IOException {
    switch (command) {
      case "classes" -> testClasses.addAll(arguments);
      case "skip" -> skipped.addAll(arguments);
      case "load" -> load(arguments);
      case "run" -> runClass(arguments.get(0), false);
      case "trace" -> {
        Probe.drain();
        runClass(arguments.get(0), true);
        reply(Tsv.line("reached", Tsv.list(Probe.drainReached())));
      }
      case "alone" -> platform.run(
          DiscoverySelectors.selectUniqueId(arguments.get(0)), test -> true, new Reporter(this::reply, false));
      case "compiler" -> compiler = new EditCompiler(arguments);
      case "compile" -> reply(
          Tsv.line("compiled", compiler.compile(Path.of(arguments.get(0)), arguments.subList(1, arguments.size()))));
      default -> throw new IllegalArgumentException("unknown request " + command);
    }
  }

  private void load(List<String> folders) throws IOException {
    if (loader != null) {
      loader.close();
    }
    loader = new ProjectLoader(folders);
    Thread.currentThread().setContextClassLoader(loader);
  }

  private void runClass(String name, boolean tracing) {
    Locale.setDefault(locale);
    TimeZone.setDefault(zone);
    Thread.currentThread().setContextClassLoader(loader);
    try {
      Class<?> type = Class.forName(name, true, loader);
      Reporter reporter = new Reporter(this::reply, tracing);
      platform.run(DiscoverySelectors.selectClass(type), test -> belongs(test, name), reporter);
    } catch (ClassNotFoundException | LinkageError | RuntimeException broken) {
      reply(Tsv.line("broken", "", Reporter.describe(broken)));
    }
  }

  /** A suite's members run under their own classes, not a second time under the suite. */
  private boolean belongs(TestDescriptor test, String root) {
    if (test.getSource().orElse(null) instanceof MethodSource source
        && !source.getClassName().equals(root)
        && testClasses.contains(source.getClassName())) {
      return false;
    }
    return !skipped.contains(test.getUniqueId().toString());
  }

  private void reply(String line) {
    replies.print(MARK + line + "\n");
    replies.flush();
  }
}
