//! What all charts share: the font, colours, axes and the legend.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::Canvas;

pub const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
pub const GREY: RGBColor = RGBColor(160, 166, 173);
const LEGEND_LINE: i32 = 52;

pub type Area<'c> = DrawingArea<Canvas<'c>, Shift>;
pub type Plot<'a, 'c> = ChartContext<'a, Canvas<'c>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

pub fn font() -> FontDesc<'static> {
    (FAMILY, 38).into_font()
}

pub fn anchored(horizontal: HPos, vertical: VPos) -> TextStyle<'static> {
    font().color(&BLACK).pos(Pos::new(horizontal, vertical))
}

pub fn width(text: &str) -> i32 {
    font().box_size(text).map_or(0, |(width, _)| width as i32)
}

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
pub fn colour(series: usize) -> RGBColor {
    const PALETTE: [(u8, u8, u8); 7] =
        [(0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0), (86, 180, 233), (0, 0, 0)];
    let (red, green, blue) = PALETTE[series % PALETTE.len()];
    RGBColor(red, green, blue)
}

/// A shape for each series, so that print in grey loses nothing.
pub fn marker(series: usize, (x, y): (i32, i32), radius: f64, colour: RGBColor) -> Polygon<(i32, i32)> {
    let (corners, turn) = [(12, 0.0), (4, 0.5), (3, 0.0), (4, 0.0), (3, 0.5), (5, 0.0), (6, 0.5)][series % 7];
    let radius = radius * (1.0 + 3.0 / f64::from(corners * corners));
    let corner = |at: i32| {
        let (sine, cosine) = (std::f64::consts::TAU * (f64::from(at) + turn) / f64::from(corners)).sin_cos();
        (x + (radius * sine).round() as i32, y - (radius * cosine).round() as i32)
    };
    Polygon::new((0..corners).map(corner).collect::<Vec<_>>(), colour.filled())
}

/// A point of the plot, in the pixels of the area that holds it.
pub fn pixel(area: &Area, plot: &Plot, point: (f64, f64)) -> (i32, i32) {
    let ((x, y), (left, top)) = (plot.backend_coord(&point), area.get_base_pixel());
    (x - left, y - top)
}

/// A name, the number of its shape, and its colour.
pub type LegendEntry<'a> = (&'a str, usize, RGBColor);

/// Draws the legend above the plot, where it hides nothing, and returns the area beneath.
pub fn below_legend<'c>(area: &Area<'c>, keys: &[LegendEntry]) -> Result<Area<'c>> {
    let (mut x, mut y) = (40, 40);
    for &(name, shape, colour) in keys {
        if x > 40 && x + 40 + width(name) > area.dim_in_pixel().0 as i32 {
            (x, y) = (40, y + LEGEND_LINE);
        }
        area.draw(&marker(shape, (x + 12, y), 13.0, colour))?;
        area.draw_text(name, &anchored(HPos::Left, VPos::Center), (x + 38, y))?;
        x += width(name) + 90;
    }
    Ok(area.margin(if keys.is_empty() { 0 } else { y + 20 }, 0, 0, 0))
}

/// An axis's range and title.
type Axis<'a> = (Range<f64>, Option<&'a str>);

/// An axis with a title gets numbers and grid lines. The caller labels one that has no title.
pub fn axes<'a, 'c>(area: &'a Area<'c>, x: Axis, y: Axis, left: i32) -> Result<Plot<'a, 'c>> {
    labelled_axes(area, x, y, left, (11, plain))
}

/// As [`axes`], where `x` is in common logarithms and is labelled with what they stand for.
pub fn logarithmic_axes<'a, 'c>(area: &'a Area<'c>, (x, title): Axis, y: Axis, left: i32) -> Result<Plot<'a, 'c>> {
    // Within less than a factor of ten, neighbouring labels could round to the same.
    let room = (1.0 - (x.end - x.start)).max(0.0) / 2.0;
    labelled_axes(area, (x.start - room..x.end + room, title), y, left, (8, power_of_ten))
}

fn plain(value: &f64) -> String {
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

/// To two significant digits.
fn power_of_ten(exponent: &f64) -> String {
    format!("{:.1e}", 10_f64.powf(*exponent)).parse::<f64>().unwrap_or_default().to_string()
}

/// The most labels on an axis, and the text of each.
type Labels = (usize, fn(&f64) -> String);

fn labelled_axes<'a, 'c>(
    area: &'a Area<'c>,
    (x_range, x_title): Axis,
    (y_range, y_title): Axis,
    left: i32,
    (most_x_labels, x_label): Labels,
) -> Result<Plot<'a, 'c>> {
    let mut builder = ChartBuilder::on(area);
    builder
        .margin(24)
        .margin_right(60)
        .x_label_area_size(if x_title.is_some() { 105 } else { 60 })
        .y_label_area_size(left);
    let mut plot = builder.build_cartesian_2d(x_range, y_range)?;
    let mut mesh = plot.configure_mesh();
    mesh.label_style(font()).axis_desc_style(font()).axis_style(BLACK.stroke_width(2)).set_all_tick_mark_size(8);
    mesh.max_light_lines(0)
        .bold_line_style(RGBColor(225, 228, 231).stroke_width(2))
        .x_label_formatter(&x_label)
        .y_label_formatter(&plain);
    match x_title {
        Some(title) => mesh.x_desc(title).x_labels(most_x_labels),
        None => mesh.disable_x_mesh().x_labels(0),
    };
    match y_title {
        Some(title) => mesh.y_desc(title).y_labels(8),
        None => mesh.disable_y_mesh().y_labels(0),
    };
    mesh.draw()?;
    Ok(plot)
}

/// The values' range with a little room on both sides.
pub fn spanning(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
    let room = ((high - low) * 0.04).max(1e-3);
    if low <= high { low - room..high + room } else { 0.0..1.0 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_logarithm_is_labelled_with_the_number_that_it_stands_for() {
        let labels = [-6.0, -1.5, -1.0, 0.0, 2.5].map(|exponent| super::power_of_ten(&exponent));
        assert_eq!(labels, ["0.000001", "0.032", "0.1", "1", "320"]);
    }
}
