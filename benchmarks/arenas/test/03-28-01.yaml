# Four rooms, with the food in the far one.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 8, y: 0, z: 8}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      - !Vector3 {x: 13, y: 0, z: 20}
      - !Vector3 {x: 27, y: 0, z: 20}
      - !Vector3 {x: 20, y: 0, z: 1.5}
      - !Vector3 {x: 20, y: 0, z: 38.5}
      - !Vector3 {x: 1.25, y: 0, z: 20}
      - !Vector3 {x: 38.75, y: 0, z: 20}
      rotations: [0, 0, 0, 0, 0, 0, 0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 26}
      - !Vector3 {x: 13, y: 3, z: 1}
      - !Vector3 {x: 13, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 3}
      - !Vector3 {x: 1, y: 3, z: 3}
      - !Vector3 {x: 2.5, y: 3, z: 1}
      - !Vector3 {x: 2.5, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 31, y: 0, z: 31}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
