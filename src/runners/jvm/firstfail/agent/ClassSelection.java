package firstfail.agent;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;

/** Leaves out the test classes of other shards, and those that --confidence does not need. */
final class ClassSelection {
  private static final Set<String> LEFT_OUT = new HashSet<>(SharedFolder.lines(SharedFolder.file("left-out.txt")));
  private static final Map<String, Integer> ASSIGNED = new HashMap<>();
  private static int shard = 1;
  private static int shards = 1;

  static {
    if (SharedFolder.file("shard.txt").exists()) {
      List<String> lines = SharedFolder.lines(SharedFolder.file("shard.txt"));
      shard = Integer.parseInt(lines.get(0).split("/")[0]);
      shards = Integer.parseInt(lines.get(0).split("/")[1]);
      for (String line : lines.subList(1, lines.size())) {
        ASSIGNED.put(line.split("\t")[0], Integer.valueOf(line.split("\t")[1]));
      }
    }
  }

  private ClassSelection() {}

  /** The first shard runs what is not a class. */
  static boolean isFirstShard() {
    return shard == 1;
  }

  /** Whether the class is to run. It also tells firstfail where the report of one of this shard's classes belongs. */
  static boolean accept(String className, Object reportsFolder) {
    String top = className.split("\\$")[0];
    if (shardOf(top) != shard) {
      return false;
    }
    if (reportsFolder != null) {
      SharedFolder.write("class-report", reportsFolder.toString(), className);
    }
    if (LEFT_OUT.contains(top)) {
      SharedFolder.write("left-out", top);
      return false;
    }
    return true;
  }

  private static int shardOf(String topClass) {
    CRC32 hash = new CRC32();
    hash.update(topClass.getBytes(StandardCharsets.UTF_8));
    return ASSIGNED.getOrDefault(topClass, 1 + (int) (hash.getValue() % shards));
  }
}
