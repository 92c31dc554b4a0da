// Prints the rows of the script that it is given, with tabs between the values.

#include <osmia/osmia.h>

#include <iostream>

int main(int /*argc*/, char** argv) {
  osmia::Database().connect().runFile(argv[1], [](osmia::Result& result) {
    while (const auto batch = result.next()) {
      for (size_t row = 0; row < batch->rowCount; ++row) {
        for (const osmia::Column& column : batch->columns)
          std::cout << column.text(row) << (&column == &batch->columns.back() ? '\n' : '\t');
      }
    }
  });
}
