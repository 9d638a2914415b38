package firstfail.edit;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import firstfail.edit.Source.Splice;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Candidates that put a method's body from an earlier release back into this one. */
final class Reverts {
  private record Method(Source source, MethodTree tree) {
    /** The body as javac prints it, so that comments, layout and {@code final} do not count. */
    String essence() {
      return tree.getBody().toString().replaceAll("\\bfinal\\b|\\s", "");
    }
  }

  private final Map<String, Method> current;
  private final Set<String> seenBodies = new HashSet<>();

  Reverts(List<Source> program) {
    current = methods(program);
    current.forEach((key, method) -> seenBodies.add(key + method.essence()));
  }

  /** One candidate for each body that no release given before had. */
  List<String> from(String release, List<Source> earlier) {
    List<String> candidates = new ArrayList<>();
    methods(earlier)
        .forEach(
            (key, old) -> {
              Method now = current.get(key);
              if (now != null && seenBodies.add(key + old.essence())) {
                candidates.add(now.source.candidate(release, now.tree, List.of(), splices(now, old)));
              }
            });
    return candidates;
  }

  private static List<Splice> splices(Method now, Method old) {
    String body = old.source.text(old.tree.getBody());
    List<Splice> splices = new ArrayList<>(List.of(now.source.replace(now.tree.getBody(), body)));
    for (int index = 0; index < now.tree.getParameters().size(); index++) {
      // The old body may use other parameter names, or assign to them.
      VariableTree parameter = now.tree.getParameters().get(index);
      if (now.source.end(parameter) >= 0) {
        String oldName = old.tree.getParameters().get(index).getName().toString();
        String declaration =
            now.source
                .text(parameter)
                .replaceFirst("\\bfinal ", "")
                .replaceFirst("\\b" + Pattern.quote(parameter.getName().toString()) + "(?=[\\s\\[\\]]*$)", oldName.replace("$", "\\$"));
        splices.add(now.source.replace(parameter, declaration));
      }
    }
    int firstType = now.source.start(now.source.unit().getTypeDecls().get(0));
    splices.add(new Splice(firstType, firstType, missingImports(now.source, old.source, body)));
    return splices;
  }

  private static String missingImports(Source now, Source old, String body) {
    Set<String> known = now.unit().getImports().stream().map(Reverts::importedName).collect(Collectors.toSet());
    Set<String> used = new HashSet<>(List.of(body.split("\\W+")));
    return old.unit().getImports().stream()
        .filter(each -> used.contains(importedName(each)) && !known.contains(importedName(each)))
        .map(each -> each.toString().strip())
        .collect(Collectors.joining());
  }

  private static String importedName(ImportTree declaration) {
    return declaration.getQualifiedIdentifier().toString().replaceAll(".*\\.", "");
  }

  private static Map<String, Method> methods(List<Source> sources) {
    Map<String, Method> methods = new LinkedHashMap<>();
    for (Source source : sources) {
      // Digits go, so that a package renamed for a major version (lang to lang3) still matches.
      String prefix = source.packageName().replaceAll("\\d", "");
      source.unit().getTypeDecls().forEach(type -> collect(source, prefix, type, methods));
    }
    return methods;
  }

  private static void collect(Source source, String prefix, Tree member, Map<String, Method> methods) {
    if (member instanceof ClassTree type) {
      type.getMembers().forEach(each -> collect(source, prefix + "." + type.getSimpleName(), each, methods));
    } else if (member instanceof MethodTree method && method.getBody() != null && source.end(method.getBody()) >= 0) {
      String parameters =
          method.getParameters().stream()
              .map(each -> String.valueOf(each.getType()).replaceAll("<.*>|\\w+\\.", ""))
              .collect(Collectors.joining(","));
      methods.put(prefix + "#" + method.getName() + "(" + parameters + ")", new Method(source, method));
    }
  }
}
