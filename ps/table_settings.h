#pragma once

#include "core/base/settings.h"

namespace clickmill {

struct TableSettings {
  double rate = 0.02;
  double linear_rate = 0.05;
  double start_deviation = 0.01;
  double brake = 0.25;
  int min_count = 2;

  void declare(Settings& settings) {
    settings.add("table.rate", rate, {0, 1e30}, "The learning rate of a row's vector.");
    settings.add("table.linear_rate", linear_rate, {0, 1e30},
                 "The learning rate of a row's first-order weight.");
    settings.add("table.start_deviation", start_deviation, {0, 10},
                 "The standard deviation of a new row's vector.");
    settings.add("table.brake", brake, {0, 1000},
                 "How hard to shorten the step of a late gradient, for each number in a row of the "
                 "log. 0 turns the brake off.");
    settings.add("table.min_count", min_count, {1, 32},
                 "How often a value must occur to get a row of its own. Until then it shares its "
                 "field's rare row.");
  }
};

}  // namespace clickmill
