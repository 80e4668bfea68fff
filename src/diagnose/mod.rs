//! From figures and failures to findings, with no I/O.

pub(crate) mod doctor_steps;
pub(crate) mod rules;
pub(crate) mod thresholds;

pub(crate) use doctor_steps::{DoctorStep, Outcome};
pub(crate) use rules::{empty_scan_findings, findings, scan_findings};
pub(crate) use thresholds::why_lag_is_inexact;
