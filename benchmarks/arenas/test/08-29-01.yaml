# Food rolls behind a row of crates.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 37, y: 0, z: 20}
      rotations: [270]
      frozenAgentDelays: [3]
    - !Item
      name: HeavyBlock
      positions:
      - !Vector3 {x: 18, y: 0, z: 4}
      - !Vector3 {x: 18, y: 0, z: 12}
      - !Vector3 {x: 18, y: 0, z: 34}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 3, y: 1.5, z: 7.5}
      - !Vector3 {x: 3, y: 1.5, z: 7.5}
      - !Vector3 {x: 3, y: 1.5, z: 7.5}
    - !Item
      name: GoodGoalBounce
      positions:
      - !Vector3 {x: 12, y: 0, z: 27}
      rotations: [195]
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
