//! Plain tables whose last columns are ratios.

pub struct Line {
    pub cells: Vec<String>,
    /// Above 1 where Sidecore is ahead.
    pub ratios: Vec<f64>,
}

impl Line {
    pub fn print(&self, name: &str) {
        let ratios = self.ratios.iter().map(|it| format!("{it:.2}x"));
        cells(name, self.cells.iter().cloned().chain(ratios));
    }
}

/// Prints the geometric mean and the worst of each ratio of `lines`, which are of one shape.
pub fn summarise(lines: &[Line]) {
    let Some(first) = lines.first() else { return };
    let print = |name, summary: fn(Vec<f64>) -> f64| {
        let of_column = |at: usize| summary(lines.iter().map(|it| it.ratios[at]).collect());
        let cells = vec![String::new(); first.cells.len()];
        let ratios = (0..first.ratios.len()).map(of_column).collect();
        Line { cells, ratios }.print(name);
    };
    print("geometric mean", |all| {
        (all.iter().map(|it| it.ln()).sum::<f64>() / all.len() as f64).exp()
    });
    print("worst", |all| all.into_iter().fold(f64::MAX, f64::min));
}

pub fn cells(name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) {
    let cells = cells.into_iter().map(|it| format!("{:>14}", it.as_ref()));
    println!("{name:<16}{}", String::from_iter(cells));
}
