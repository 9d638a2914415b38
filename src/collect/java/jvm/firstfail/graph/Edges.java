package firstfail.graph;

import firstfail.Tsv;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The program's edges, each with the variables that it carries. */
final class Edges {
  private record Edge(String kind, int from, int to) {}

  private final Map<Edge, Set<String>> variables =
      new TreeMap<>(
          Comparator.comparing(Edge::kind).thenComparingInt(Edge::from).thenComparingInt(Edge::to));

  void add(String kind, int from, int to) {
    variables.computeIfAbsent(new Edge(kind, from, to), edge -> new HashSet<>());
  }

  void addDefUse(int definition, int use, String variable) {
    if (definition != use) {
      variables.computeIfAbsent(new Edge("data", definition, use), e -> new HashSet<>()).add(variable);
    }
  }

  List<String> lines() {
    return variables.entrySet().stream()
        .map(e -> Tsv.line(e.getKey().kind, e.getKey().from, e.getKey().to, e.getValue().size()))
        .toList();
  }
}
