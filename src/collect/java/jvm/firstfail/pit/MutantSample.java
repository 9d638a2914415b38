package firstfail.pit;

import firstfail.Tsv;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.pitest.mutationtest.build.InterceptorParameters;
import org.pitest.mutationtest.build.InterceptorType;
import org.pitest.mutationtest.build.ProjectMutationInterceptor;
import org.pitest.mutationtest.build.ProjectMutationInterceptorFactory;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.plugin.Feature;

/** Keeps a seeded, uniform sample of PIT's mutants, less those that an earlier run finished. */
public final class MutantSample implements ProjectMutationInterceptorFactory {
  @Override
  public ProjectMutationInterceptor createInterceptor(InterceptorParameters parameters) {
    return new ProjectMutationInterceptor() {
      @Override
      public InterceptorType type() {
        return InterceptorType.FILTER;
      }

      @Override
      public Collection<MutationDetails> intercept(Collection<MutationDetails> mutants) {
        try {
          return sample(new ArrayList<>(mutants), Path.of(System.getProperty("firstfail.pit")));
        } catch (IOException cause) {
          throw new UncheckedIOException(cause);
        }
      }
    };
  }

  private static List<MutationDetails> sample(List<MutationDetails> all, Path folder) throws IOException {
    all.sort(Comparator.comparing(MutantSample::identity));
    Collections.shuffle(all, new Random(Long.parseUnsignedLong(System.getProperty("firstfail.seed"))));
    int size = Math.min(all.size(), Integer.getInteger("firstfail.mutants"));
    Files.writeString(folder.resolve("sample.tsv"), Tsv.line(size, all.size()));
    Set<String> done = new HashSet<>(Files.readAllLines(folder.resolve("done.txt")));
    return all.subList(0, size).stream().filter(mutant -> !done.contains(identity(mutant))).toList();
  }

  private static String identity(MutationDetails mutant) {
    return String.join(
        " ",
        mutant.getClassName().asJavaName(),
        mutant.getMethod() + mutant.getId().getLocation().getMethodDesc(),
        mutant.getMutator(),
        Tsv.list(mutant.getId().getIndexes()));
  }

  @Override
  public Feature provides() {
    return Feature.named("firstfail_sample").withOnByDefault(true).withDescription(description());
  }

  @Override
  public String description() {
    return "Seeded sample of mutants";
  }
}
