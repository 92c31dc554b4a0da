import java.io.File;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** A NameNode and a DataNode in one process, as the *-site.xml files on the class path describe them. */
public class LoopbackHdfs {
  /** Creates the file that the argument names once files can be written. */
  public static void main(String[] arguments) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    Configuration settings = new HdfsConfiguration();
    if (!new File(settings.get("hadoop.tmp.dir")).exists()) NameNode.format(settings);
    NameNode nameNode = NameNode.createNameNode(new String[0], settings);
    DataNode.createDataNode(new String[0], settings);
    while (nameNode.isInSafeMode() || nameNode.getNamesystem().getCapacityRemaining() == 0) Thread.sleep(50);
    Files.createFile(Paths.get(arguments[0]));
    nameNode.join();
  }
}
