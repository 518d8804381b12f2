# A corridor blocked by a heavy box.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 20}
      rotations: [90]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 18, y: 0, z: 8.5}
      - !Vector3 {x: 18, y: 0, z: 31.5}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 6, y: 3, z: 17}
      - !Vector3 {x: 6, y: 3, z: 17}
    - !Item
      name: HeavyBlock
      positions:
      - !Vector3 {x: 19, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 2, y: 1.5, z: 5.5}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 34, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
