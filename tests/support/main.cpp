#include <gtest/gtest.h>

#include "core/base/check.h"

int main(int argc, char** argv) {
  osmia::engine::debugChecksAreOn = true;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
