# A spiral, with the food at its centre.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 3, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 30}
      - !Vector3 {x: 30, y: 0, z: 20}
      - !Vector3 {x: 23, y: 0, z: 10}
      - !Vector3 {x: 16, y: 0, z: 16.5}
      - !Vector3 {x: 20, y: 0, z: 23}
      - !Vector3 {x: 10, y: 0, z: 17.5}
      rotations: [0, 0, 0, 0, 0, 0]
      sizes:
      - !Vector3 {x: 21, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 19}
      - !Vector3 {x: 15, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 12}
      - !Vector3 {x: 9, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 24}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 21, y: 0, z: 17}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
