package firstfail.run;

import firstfail.Tsv;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Counts of nodes and of branches and calls, and methods in the order first reached. */
final class Trace {
  final Map<Integer, Long> nodes = new TreeMap<>();
  final Map<String, Long> transfers = new TreeMap<>();
  final Set<Integer> methodOrder = new LinkedHashSet<>();

  void add(Trace later) {
    later.nodes.forEach((node, count) -> nodes.merge(node, count, Long::sum));
    later.transfers.forEach((pair, count) -> transfers.merge(pair, count, Long::sum));
    methodOrder.addAll(later.methodOrder);
  }

  static String field(Map<?, Long> counts) {
    return Tsv.list(counts.entrySet().stream().map(e -> e.getKey() + " " + e.getValue()).toList());
  }
}
