//! Tests that span several of the prioritizers' files.

mod all_methods;
mod baselines;
mod catalogue;
mod greedy;
mod method;
mod pretrained;
