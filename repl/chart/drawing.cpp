#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "repl/chart/chart.h"
#include "repl/output/display_text.h"

namespace osmia::repl {
namespace {

/// Starts at a whole cell and ends to an eighth of one. Only a value of zero has no bar at all.
std::string blocksOf(const Chart::Bar& bar, size_t length) {
  constexpr std::string_view kEighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  if (bar.from == bar.to) return "";
  const auto cells = static_cast<double>(length);
  const size_t start = std::min<size_t>(std::lround(bar.from * cells), length - 1);
  const size_t eighths = std::max(1L, std::lround((bar.to * cells - static_cast<double>(start)) * 8));
  return repeat(" ", start) + repeat("█", eighths / 8) + std::string(kEighths[eighths % 8]);
}

std::string escapeXml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '&': escaped += "&amp;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string svgText(double x, double y, std::string_view attributes, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, escapeXml(text));
}

}  // namespace

std::string drawAsText(const Chart& chart, const Screen& screen) {
  constexpr Colour kColours[] = {Colour::Cyan, Colour::Yellow, Colour::Green, Colour::Magenta, Colour::Blue};
  constexpr size_t kWidthOffScreen = 100;
  constexpr size_t kLongestBar = 50;
  const size_t width = screen.width.value_or(kWidthOffScreen);
  const size_t groupWidth = std::min(chart.groupWidth, width / 5);
  const size_t labelWidth = std::min(chart.labelWidth, width / 3);
  const size_t textWidth = (groupWidth > 0 ? groupWidth + 2 : 0) + labelWidth + 2 + chart.valueWidth + 1;
  const size_t length = std::clamp<size_t>(width - std::min(width, textWidth), 1, kLongestBar);

  std::string out = paint(shorten(chart.title, width), Colour::Bold, screen) + '\n';
  for (size_t i = 0; i < chart.groups.size(); ++i) {
    const Chart::Group& group = chart.groups[i];
    out += '\n';
    for (const Chart::Bar& bar : group.bars) {
      if (groupWidth > 0)
        out += paint(fit(&bar == group.bars.data() ? group.label : "", groupWidth), Colour::Bold, screen) + "  ";
      out += fit(bar.label, labelWidth) + "  " + fit(bar.valueText, chart.valueWidth, Alignment::Right);
      if (const std::string blocks = blocksOf(bar, length); !blocks.empty())
        out += ' ' + paint(blocks, kColours[i % std::size(kColours)], screen);
      out += '\n';
    }
  }
  return out;
}

std::string drawAsSvg(const Chart& chart) {
  constexpr std::string_view kColours[] = {"#2f7fb5", "#e08e2b", "#3f9e6e", "#b5559b", "#6f6bc4", "#c8553d"};
  constexpr size_t kWidestLabel = 40;
  constexpr double kMargin = 20, kCell = 8, kGap = 12, kRow = 22, kBarHeight = 16, kBaseline = 13, kLongestBar = 440;
  const auto pixels = [&](size_t cells) { return static_cast<double>(std::min(cells, kWidestLabel)) * kCell; };
  const double barsLeft = kMargin + pixels(chart.groupWidth) + kGap + pixels(chart.labelWidth) + kGap;
  const double width = barsLeft + kLongestBar + kGap + pixels(chart.valueWidth) + kMargin;

  const std::string title = shorten(chart.title, static_cast<size_t>(width / (kCell + 2)));
  std::string body = svgText(kMargin, kMargin + kBaseline, R"(font-size="16" font-weight="bold")", title);
  double y = kMargin + kRow;
  for (size_t i = 0; i < chart.groups.size(); ++i) {
    const Chart::Group& group = chart.groups[i];
    y += kGap;
    if (!group.label.empty())
      body += svgText(kMargin, y + kBaseline, R"(font-weight="bold")", shorten(group.label, kWidestLabel));
    for (const Chart::Bar& bar : group.bars) {
      body += svgText(barsLeft - kCell, y + kBaseline, R"(text-anchor="end")", shorten(bar.label, kWidestLabel));
      body += fmt::format("<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" rx=\"2\" fill=\"{}\"/>\n",
                          barsLeft + bar.from * kLongestBar, y, (bar.to - bar.from) * kLongestBar, kBarHeight,
                          kColours[i % std::size(kColours)]);
      body += svgText(barsLeft + bar.to * kLongestBar + kCell, y + kBaseline, R"(fill="#555")", bar.valueText);
      y += kRow;
    }
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img"
     font-family="sans-serif" font-size="13" fill="#222">
<title>{2}</title>
<path d="M0 0H{0}V{1}H0Z" fill="#fff"/>
{3}</svg>
)",
      width, y + kMargin, escapeXml(chart.title), body);
}

}  // namespace osmia::repl
