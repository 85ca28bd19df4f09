import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Scanner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Reads the file that each line of its input names, as a daemon does: from the class path. For
 * each key among its arguments it prints "unset", "refused", or "=" and the value in Base64.
 */
public final class Oracle {
  private Oracle() {}

  public static void main(String[] keys) throws Exception {
    Class.forName(YarnConfiguration.class.getName()); // registers YARN's deprecated names
    Scanner paths = new Scanner(System.in, "UTF-8");
    while (paths.hasNextLine()) {
      File file = new File(paths.nextLine());
      Configuration conf = new Configuration(false);
      conf.setClassLoader(new URLClassLoader(new URL[] {file.getParentFile().toURI().toURL()}, null));
      conf.addResource(file.getName());
      boolean loaded = loads(conf);
      for (String key : keys) {
        System.out.print((loaded ? answer(conf, key) : "refused") + " ");
      }
      System.out.println();
    }
  }

  private static boolean loads(Configuration conf) {
    try {
      return conf.size() >= 0;
    } catch (RuntimeException | StackOverflowError e) {
      return false;
    }
  }

  private static String answer(Configuration conf, String key) {
    try {
      String value = conf.get(key);
      return value == null ? "unset" : "=" + Base64.getEncoder().encodeToString(value.getBytes(StandardCharsets.UTF_8));
    } catch (IllegalStateException e) {
      return "refused";
    }
  }
}
