package firstfail.pit;

import java.io.IOException;
import org.pitest.mutationtest.commandline.MutationCoverageReport;

/** PIT's command line, which ends with its minions when the caller goes away. */
public final class PitMain {
  private PitMain() {}

  public static void main(String[] args) {
    Thread watch = new Thread(PitMain::haltWithCaller);
    watch.setDaemon(true);
    watch.start();
    MutationCoverageReport.main(args);
  }

  private static void haltWithCaller() {
    try {
      System.in.readAllBytes();
    } catch (IOException closed) {
      // A broken pipe means the same as its end.
    }
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(1);
  }
}
