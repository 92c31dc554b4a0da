import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's Metastore, as hive-site.xml on the class path describes it. Its own main() would bind every interface. */
public class LoopbackMetastore {
  /** Takes a port, and a file to create once that is served. */
  public static void main(String[] arguments) throws Exception {
    ThriftHiveMetastore.Iface handler = HiveMetaStore.newRetryingHMSHandler("metastore", new HiveConf(), false);
    TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    TThreadPoolServer.Args parts = new TThreadPoolServer.Args(socket).processor(new TSetIpAddressProcessor<>(handler));
    Files.createFile(Paths.get(arguments[1]));
    new TThreadPoolServer(parts).serve();
  }
}
