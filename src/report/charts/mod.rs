//! Draws charts with plotters, at 300 dots an inch for a six-inch column.

mod bars;
mod boxes;
mod canvas;
mod dots;
mod frame;
mod grouped_points;
mod lines;
mod points;
mod scatter;
mod trend;

use std::path::Path;
use std::sync::Once;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::support::text;
pub use bars::{Bar, Bars};
pub use boxes::Boxes;
use canvas::Canvas;
pub use dots::Dots;
use frame::Area;
pub use grouped_points::{GroupedPoint, GroupedPoints};
pub use lines::{Line, Lines};
pub use points::Points;
pub use scatter::{Panel, Scatter};
pub use trend::{Trend, TrendLine};

const WIDTH: u32 = 1800;
const LABEL_HEIGHT: u32 = 50;

pub enum Chart {
    Bars(Bars),
    Boxes(Boxes),
    GroupedPoints(GroupedPoints),
    Dots(Dots),
    Lines(Lines),
    Points(Points),
    Scatter(Scatter),
    Trend(Trend),
}

pub struct CaptionedChart {
    pub chart: Chart,
    pub caption: String,
}

impl Chart {
    pub fn with_caption(self, caption: String) -> CaptionedChart {
        CaptionedChart { chart: self, caption }
    }
}

pub fn svg(chart: &Chart, label: Option<&str>) -> Result<String> {
    let mut svg = String::new();
    draw(chart, label, &Canvas::Svg(SVGBackend::with_string(&mut svg, size(chart, label))).into_drawing_area())?;
    Ok(text::legal_in_xml(&svg))
}

pub fn png(chart: &Chart, label: Option<&str>, path: &Path) -> Result<()> {
    draw(chart, label, &Canvas::Png(BitMapBackend::new(path, size(chart, label))).into_drawing_area())
}

fn size(chart: &Chart, label: Option<&str>) -> (u32, u32) {
    let height = match chart {
        Chart::Bars(bars) => bars.height(),
        Chart::Dots(dots) => dots.height(),
        _ => 1100,
    };
    (WIDTH, height + label.map_or(0, |_| LABEL_HEIGHT))
}

fn draw(chart: &Chart, label: Option<&str>, page: &Area) -> Result<()> {
    // An embedded font, so that a machine without any draws the same.
    static FONT: Once = Once::new();
    FONT.call_once(|| {
        let registered = plotters::style::register_font(frame::FAMILY, FontStyle::Normal, dejavu::sans::regular());
        assert!(registered.is_ok(), "the embedded font is valid");
    });
    page.fill(&WHITE)?;
    if let Some(label) = label {
        page.draw_text(
            label,
            &frame::font().color(&frame::colour(1)).pos(Pos::new(HPos::Right, VPos::Top)),
            (WIDTH as i32 - 20, 12),
        )?;
    }
    let area = page.margin(label.map_or(0, |_| LABEL_HEIGHT), 0, 0, 0);
    match chart {
        Chart::Bars(bars) => bars.draw(&area)?,
        Chart::Boxes(boxes) => boxes.draw(&area)?,
        Chart::GroupedPoints(points) => points.draw(&area)?,
        Chart::Dots(dots) => dots.draw(&area)?,
        Chart::Points(points) => points.draw(&area)?,
        Chart::Lines(lines) => lines.draw(&area)?,
        Chart::Scatter(scatter) => scatter.draw(&area)?,
        Chart::Trend(trend) => trend.draw(&area)?,
    }
    Ok(page.present()?)
}
