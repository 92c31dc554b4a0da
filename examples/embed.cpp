// Osmia inside a program: load rows, then ask a question with a parameter.
//
//   g++ -std=c++20 embed.cpp $(pkg-config --cflags --libs osmia) -o embed && ./embed

#include <osmia/appender.h>
#include <osmia/osmia.h>

#include <array>
#include <iostream>

namespace {

void loadOrders(osmia::Connection& connection) {
  const std::array areas{"North", "South", "East"};
  connection.execute("CREATE TABLE orders (id BIGINT, area STRING, price DECIMAL(10, 2), day DATE)");
  osmia::Appender appender(connection, "orders");
  for (int id = 0; id < 1000; ++id)
    appender.append({id, areas[id % areas.size()], id * 0.25, id < 500 ? "2024-05-01" : "2024-05-02"});
  appender.commit();
}

void printSales(osmia::Connection& connection, const std::string& day) {
  const osmia::PreparedStatement sales =
      connection.prepare("SELECT area, count(*), sum(price) FROM orders WHERE day = ? GROUP BY area ORDER BY area");
  osmia::Result result = sales.execute({day});
  while (const auto batch = result.next()) {
    for (size_t row = 0; row < batch->rowCount; ++row) {
      std::cout << batch->columns[0].getString(row) << ": " << batch->columns[1].getInt(row) << " orders, "
                << batch->columns[2].text(row) << '\n';
    }
  }
}

}  // namespace

int main() {
  try {
    const osmia::Database database;  // With {.warehouse = "shop"}, the table would outlive the program.
    osmia::Connection connection = database.connect();
    loadOrders(connection);
    printSales(connection, "2024-05-02");
  } catch (const osmia::Error& error) {
    std::cerr << "Error: " << error.what() << '\n';
    return 1;
  }
}
