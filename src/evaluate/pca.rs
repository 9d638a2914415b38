//! Principal component analysis: projects points onto their first two components.

use super::{dot, mean};

const ITERATIONS: usize = 200;

pub fn principal_plane(points: &[Vec<f32>]) -> Vec<[f64; 2]> {
    let width = points.first().map_or(0, Vec::len);
    let centre: Vec<f64> = (0..width).filter_map(|axis| mean(points.iter().map(|point| point[axis].into()))).collect();
    let centred =
        |point: &Vec<f32>| point.iter().zip(&centre).map(|(&value, middle)| f64::from(value) - middle).collect();
    let mut rest: Vec<Vec<f64>> = points.iter().map(centred).collect();
    let mut plane = vec![[0.0; 2]; points.len()];
    for component in 0..2 {
        let direction = first_component(&rest, width);
        for (point, seen) in rest.iter_mut().zip(&mut plane) {
            seen[component] = dot(point, &direction);
            point.iter_mut().zip(&direction).for_each(|(value, unit)| *value -= seen[component] * unit);
        }
    }
    plane
}

/// The direction of the largest variance, by power iteration.
fn first_component(points: &[Vec<f64>], width: usize) -> Vec<f64> {
    let mut direction: Vec<f64> = (1..=width).map(|axis| (axis as f64).sqrt()).collect();
    for _ in 0..ITERATIONS {
        let mut next = vec![0.0; width];
        for point in points {
            let along = dot(point, &direction);
            next.iter_mut().zip(point).for_each(|(sum, value)| *sum += along * value);
        }
        let length = dot(&next, &next).sqrt().max(f64::MIN_POSITIVE);
        direction = next.iter().map(|value| value / length).collect();
    }
    direction
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_axes_of_a_tilted_cross() {
        let points = [[6.0, 8.0, 1.0], [-6.0, -8.0, 1.0], [-4.0, 3.0, 1.0], [4.0, -3.0, 1.0]].map(Vec::from);
        let seen: Vec<_> = super::principal_plane(&points).iter().map(|point| point.map(|x| x.abs().round())).collect();
        assert_eq!(seen, [[10.0, 0.0], [10.0, 0.0], [0.0, 5.0], [0.0, 5.0]]);
    }

    #[test]
    fn points_of_a_plane_keep_their_places_about_its_centre() {
        // Centred and uncorrelated, along (0.6, 0.8, 0) and (0, 0, 1).
        let places = [[15.0, 0.0], [-5.0, 3.0], [-5.0, -1.0], [-5.0, -2.0]];
        let points = places.map(|[x, y]: [f32; 2]| vec![7.0 + 0.6 * x, 0.8 * x - 2.0, 4.0 + y]);
        let seen = super::principal_plane(&points);
        let signs = [seen[0][0].signum(), seen[1][1].signum()];
        for (seen, place) in seen.iter().zip(places) {
            assert!((0..2).all(|axis| (seen[axis] * signs[axis] - f64::from(place[axis])).abs() < 1e-5), "{seen:?}");
        }
    }
}
