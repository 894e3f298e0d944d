//! Clusters sparse vectors by their direction (spherical k-means).

use crate::random::Random;

/// Clusters only propose groups, so they need not converge.
const ROUNDS: usize = 6;

/// The dimensions that are not zero, with their values.
pub type Vector = Vec<(usize, f32)>;

pub fn normalized(mut vector: Vector) -> Vector {
    let length = (vector.iter().map(|(_, value)| value * value).sum::<f32>()).sqrt();
    if !length.is_normal() {
        return Vector::new();
    }
    vector.iter_mut().for_each(|(_, value)| *value /= length);
    vector
}

pub struct Cluster {
    /// The places of its vectors, the most typical first.
    pub members: Vec<usize>,
    /// How many are more typical than its median member. Equal vectors are never parted, since
    /// that would part them by their place in the log.
    pub typical: usize,
}

/// Up to `count` clusters. A vector that shares nothing with any cluster is in none.
pub fn clusters(vectors: &[Vector], count: usize, random: &mut Random) -> Vec<Cluster> {
    let mut firsts = Vec::from_iter((0..vectors.len()).filter(|&place| !vectors[place].is_empty()));
    random.shuffle(&mut firsts);
    let mut clusters = Vec::from_iter(firsts.into_iter().take(count).map(|first| Cluster {
        members: vec![first],
        typical: 0,
    }));
    let dimensions = vectors.iter().flatten().map(|&(place, _)| place + 1).max();
    for _ in 0..ROUNDS {
        let centres = centres(vectors, &clusters, dimensions.unwrap_or(0));
        clusters = nearest(vectors, &centres, clusters.len());
    }
    clusters
}

/// The clusters' directions. Each dimension has a row, with a value for each cluster.
fn centres(vectors: &[Vector], clusters: &[Cluster], dimensions: usize) -> Vec<f32> {
    let count = clusters.len();
    let mut centres = vec![0.0; dimensions * count];
    for (cluster, Cluster { members, .. }) in clusters.iter().enumerate() {
        for &(dimension, value) in members.iter().flat_map(|&member| &vectors[member]) {
            centres[dimension * count + cluster] += value;
        }
    }
    let mut squares = vec![0.0_f32; count];
    for row in centres.chunks(count.max(1)) {
        (squares.iter_mut().zip(row)).for_each(|(sum, value)| *sum += value * value);
    }
    for row in centres.chunks_mut(count.max(1)) {
        for (value, square) in row.iter_mut().zip(&squares) {
            *value /= square.sqrt().max(f32::MIN_POSITIVE);
        }
    }
    centres
}

fn nearest(vectors: &[Vector], centres: &[f32], count: usize) -> Vec<Cluster> {
    let mut clusters = vec![Vec::new(); count];
    let mut likeness = vec![0.0_f32; count];
    for (member, vector) in vectors.iter().enumerate() {
        likeness.fill(0.0);
        for &(dimension, value) in vector {
            let row = &centres[dimension * count..][..count];
            (likeness.iter_mut().zip(row)).for_each(|(sum, centre)| *sum += value * centre);
        }
        let best = (likeness.iter().enumerate()).max_by(|a, b| a.1.total_cmp(b.1));
        if let Some((cluster, &likeness)) = best.filter(|&(_, &likeness)| likeness > 0.0) {
            clusters[cluster].push((likeness, member));
        }
    }
    let typical_first = |mut members: Vec<(f32, usize)>| {
        members.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (median, _) = members[members.len() / 2];
        Cluster {
            typical: members.partition_point(|&(likeness, _)| likeness > median),
            members: members.into_iter().map(|(_, member)| member).collect(),
        }
    };
    let filled = clusters.into_iter().filter(|members| !members.is_empty());
    filled.map(typical_first).collect()
}
