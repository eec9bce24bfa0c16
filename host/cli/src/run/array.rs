//! A kernel's data on the command line and in files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, NpyFile, Order, WriteOptions, WriterBuilder};

use super::element::Element;
use crate::files::has_extension;

const NPY: &[&str] = &["npy"];
/// Files that hold numbers, but not as bare bytes.
const ENCODED: &[&str] = &["csv", "npz", "tsv", "txt", "wav"];

pub struct Array {
    pub bytes: Vec<u8>,
    element: Element,
    /// As a .npy file would describe the bytes.
    dtype: DType,
    shape: Vec<u64>,
}

impl Array {
    /// From numbers, or else from the file of that name. `element` is `None` for a struct.
    pub fn read(value: &str, element: Option<Element>) -> Result<Self> {
        let lanes: Vec<_> = value.split(',').map(str::trim).collect();
        if !lanes.iter().all(|it| it.parse::<f64>().is_ok()) {
            return Self::load(value.as_ref(), element, "numbers");
        }
        let element = element.context("a struct must come from a file")?;
        Self::flat(element.parse(&lanes)?, element)
    }

    /// `start` is a shape, a file, or nothing for an element for each work-item.
    pub fn for_result(start: &str, element: Option<Element>, global: &[usize]) -> Result<Self> {
        let shape: Vec<usize> = match start.split('x').map(str::parse).collect() {
            Ok(shape) => shape,
            Err(_) if !start.is_empty() => {
                return Self::load(start.as_ref(), element, "a shape such as 64x3");
            }
            Err(_) if element.is_none() => {
                bail!("give the size of structs in bytes: out:BYTES=FILE")
            }
            // Dimension 0 changes fastest, as the last axis does.
            Err(_) => global.iter().rev().copied().collect(),
        };
        let element = element.unwrap_or(Element::BYTE);
        let size = shape
            .iter()
            .try_fold(element.size(), |size, &axis| size.checked_mul(axis));
        let size = size.filter(|&it| u32::try_from(it).is_ok());
        Self::shaped(
            vec![0; size.context("it is larger than any device's memory")?],
            element,
            &shape,
        )
    }

    fn flat(bytes: Vec<u8>, element: Element) -> Result<Self> {
        let count = bytes.len() / element.size();
        Self::shaped(bytes, element, &[count])
    }

    fn shaped(bytes: Vec<u8>, element: Element, shape: &[usize]) -> Result<Self> {
        let lanes = (element.lanes > 1).then(|| element.stored_lanes());
        Ok(Self {
            bytes,
            element,
            dtype: DType::Plain(format!("<{}", element.scalar.numpy).parse()?),
            shape: shape
                .iter()
                .copied()
                .chain(lanes)
                .map(|it| it as u64)
                .collect(),
        })
    }

    /// `otherwise` is what else could have stood in the file name's place.
    fn load(path: &Path, element: Option<Element>, otherwise: &str) -> Result<Self> {
        let file = fs::read(path)
            .with_context(|| format!("not {otherwise}, nor a file that can be read"))?;
        if has_extension(path, ENCODED) && element.is_some_and(|it| it.scalar.size > 1) {
            eprintln!(
                "warning: {} is read as raw bytes; to pass its numbers, save them as .npy",
                path.display()
            );
        }
        let array = match has_extension(path, NPY) {
            true => Self::from_npy(&file, element)?,
            false => Self::flat(file, element.unwrap_or(Element::BYTE))?,
        };
        let (size, each) = (array.bytes.len(), array.element.size());
        ensure!(
            size % each == 0,
            "its {size} bytes are not a whole number of {each}-byte elements"
        );
        Ok(array)
    }

    fn from_npy(file: &[u8], element: Option<Element>) -> Result<Self> {
        let npy = NpyFile::new(file).context("not a .npy file")?;
        let (dtype, shape) = (npy.dtype(), npy.shape().to_vec());
        let in_rows =
            npy.order() == Order::C || shape.iter().filter(|&&axis| axis > 1).count() <= 1;
        ensure!(
            in_rows,
            "it is in Fortran order; save `numpy.ascontiguousarray` of it"
        );
        if let Some(element) = element {
            check_type(&dtype, &shape, element)?;
        }
        let item = dtype.num_bytes().context("it holds Python objects")? as u64;
        let size = shape
            .iter()
            .try_fold(item, |size, &axis| size.checked_mul(axis));
        let bytes = npy.into_inner();
        ensure!(
            size == Some(bytes.len() as u64),
            "its size is not what its header says"
        );
        Ok(Self {
            bytes: bytes.into(),
            element: element.unwrap_or(Element::BYTE),
            dtype,
            shape,
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        if has_extension(path, NPY) {
            let header = WriteOptions::new_header_only().dtype(self.dtype.clone());
            header
                .shape(&self.shape)
                .writer(&mut file)
                .write_header_only()?;
        }
        file.write_all(&self.bytes)?;
        Ok(file.flush()?)
    }

    /// An element on each line.
    pub fn print(&self, out: &mut impl Write) -> Result<()> {
        let mut out = BufWriter::new(out);
        for element in self.bytes.chunks(self.element.size()) {
            writeln!(out, "{}", self.element.show(element))?;
        }
        Ok(out.flush()?)
    }
}

/// Nothing is converted, so bytes of another type would be misread.
fn check_type(dtype: &DType, shape: &[u64], element: Element) -> Result<()> {
    let (found, wanted) = (dtype.descr(), element.scalar.numpy);
    let lane = match found.trim_matches('\'').trim_start_matches(['<', '|']) {
        "c8" => "f4",
        "c16" => "f8",
        "b1" => "u1",
        other => other,
    };
    ensure!(
        lane == wanted,
        "it holds {found}, not '<{wanted}'; convert it with `astype`"
    );
    let padded = element.lanes != 3 || shape.last() != Some(&3);
    ensure!(
        padded,
        "a vector of three takes the room of four; pad the last axis"
    );
    Ok(())
}
