# Food inside the angle of two walls.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 4}
      rotations: [45]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 24, y: 0, z: 17.5}
      - !Vector3 {x: 17.5, y: 0, z: 25}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 14, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 14}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 21, y: 0, z: 21}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
