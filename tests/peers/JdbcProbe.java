import java.sql.*;
import java.util.*;

/** Prints what Hive's JDBC driver learns from the server at a URL: JdbcProbe URL PASSWORD SQL... */
public class JdbcProbe {
  public static void main(String[] arguments) throws Exception {
    Class.forName("org.apache.hive.jdbc.HiveDriver");
    try (Connection connection = DriverManager.getConnection(arguments[0], "ann", arguments[1]);
        Statement statement = connection.createStatement()) {
      statement.setFetchSize(7);
      for (String sql : Arrays.copyOfRange(arguments, 2, arguments.length)) {
        try {
          print(sql, statement.executeQuery(sql));
        } catch (SQLException error) {
          System.out.println(sql + " fails with " + error.getSQLState());
        }
      }
      printMetadata(connection.getMetaData());
      System.out.println(connection.isValid(0) + " " + connection.getSchema());
      stopEndlessQueries(connection);
    }
  }

  static void printMetadata(DatabaseMetaData metadata) throws SQLException {
    print("catalogs", metadata.getCatalogs());
    print("schemas", metadata.getSchemas());
    print("table types", metadata.getTableTypes());
    print("tables", metadata.getTables(null, "sh_p", "%", new String[] {"TABLE"}));
    print("views", metadata.getTables(null, null, "every\\_%", new String[] {"VIEW"}));
    print("columns", metadata.getColumns(null, "shop", "declared", null));
    print("types", metadata.getTypeInfo());
    print("primary keys", metadata.getPrimaryKeys(null, "shop", "declared"));
    print("foreign keys", metadata.getCrossReference(null, "shop", "declared", null, "shop", "declared"));
    ResultSet functions = metadata.getFunctions(null, "default", "array\\_m%");
    while (functions.next()) System.out.println("function " + functions.getString("FUNCTION_NAME"));
  }

  static void stopEndlessQueries(Connection connection) throws SQLException {
    String endless = "SELECT max(hash(id)) FROM range(9000000000000000)";
    Statement cancelled = connection.createStatement();
    Timer timer = new Timer(true);
    timer.schedule(new TimerTask() {
      @Override
      public void run() {
        try {
          cancelled.cancel();
        } catch (SQLException error) {
          throw new IllegalStateException(error);
        }
      }
    }, 2000);
    Statement limited = connection.createStatement();
    limited.setQueryTimeout(1);
    for (Statement statement : List.of(cancelled, limited)) {
      try {
        statement.execute(endless);
      } catch (SQLException error) {
        System.out.println("stopped by " + error.getClass().getSimpleName() + " " + error.getSQLState());
      }
    }
  }

  static void print(String title, ResultSet rows) throws SQLException {
    System.out.println("== " + title);
    ResultSetMetaData columns = rows.getMetaData();
    for (int i = 1; i <= columns.getColumnCount(); ++i) {
      System.out.printf("%s %s %d %d %d%n", columns.getColumnName(i), columns.getColumnTypeName(i),
          columns.getColumnType(i), columns.getPrecision(i), columns.getScale(i));
    }
    while (rows.next()) {
      List<String> cells = new ArrayList<>();
      for (int i = 1; i <= columns.getColumnCount(); ++i) {
        Object value = rows.getObject(i);
        String text = value instanceof byte[] ? Arrays.toString((byte[]) value) : String.valueOf(value);
        cells.add(value == null ? text : value.getClass().getSimpleName() + ":" + text);
      }
      System.out.println(String.join(" | ", cells));
    }
  }
}
